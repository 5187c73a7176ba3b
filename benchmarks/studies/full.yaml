# All of Multi30k, for 22 epochs.
flags: {batch-size: 128, max-update: 5000, save-interval-updates: 250}
systems:
  - recipes: [baseline]
  - recipes: [robust]
    flags:
      join-rate: 0
      source-noise: "typo:0.2:0.75,punctuation:1:0.05,diacritics:1:0.05,title:1:0.02,lower:1:0.1,upper:1:0.05"
evaluate: {noise: [none]}
