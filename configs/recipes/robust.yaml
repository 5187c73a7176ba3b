# The best combination that the project has measured; docs/results.md has the ablation.
task: noisy_translation
criterion: robust_label_smoothed_cross_entropy
# KIND:RATE:SHARE. Swapped letters, neighbouring keys and dropped words are left out, to test on.
source-noise: "digraphs:1:0.15,typo:0.2:0.6,stretch:0.15:0.15,lost-space:0.15:0.2,\
  punctuation:1:0.05,diacritics:1:0.05,title:1:0.02,lower:1:0.1,upper:1:0.05"
copy-rate: 0.03
join-rate: 0.05
bidirectional: 0.4
sizes:                    # less dropout, since the noise does part of its job
  tiny: {dropout: 0.15}
  tiny-adam: {dropout: 0.1}
