# The best combination that the project has measured; docs/results.md has the ablation.
task: noisy_translation
criterion: robust_label_smoothed_cross_entropy
copy-rate: 0.03
bidirectional: 0.4
sizes:
  tiny: {dropout: 0.1}    # the noise does part of its job
