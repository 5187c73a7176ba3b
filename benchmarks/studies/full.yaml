# All of Multi30k, for 26 epochs.
flags: {batch-size: 128, max-update: 6000, lr: 0.005, warmup-updates: 500, save-interval-updates: 250}
recipes: [baseline, robust]
evaluate: {noise: [none]}
