# The tiny model under plain Adam. Stored runs resume by these values, so they must not change.
arch: robust_transformer_tiny
encoder-normalize-before: true
decoder-normalize-before: true
dropout: 0.2
batch-size: 96
max-tokens: 4096
lr: 0.004
lr-scheduler: polynomial_decay
warmup-updates: 300
max-update: 3000
perturb-start: 0.5              # about where a plain model starts to overfit
clip-norm: 1.0
save-interval-updates: 150
num-workers: 0
