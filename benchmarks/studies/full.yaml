# All of Multi30k, for 22 epochs.
flags: {batch-size: 128, max-update: 5000, save-interval-updates: 250}
recipes: [baseline, robust]
evaluate: {noise: [none]}
