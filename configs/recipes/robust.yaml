# The best combination that the project has measured; docs/results.md has the ablation.
task: noisy_translation
criterion: robust_label_smoothed_cross_entropy
copy-rate: 0.03
join-rate: 0.1
bidirectional: 0.4
sizes:                    # less dropout, since the noise does part of its job
  tiny: {dropout: 0.15}
  tiny-adam: {dropout: 0.1}
