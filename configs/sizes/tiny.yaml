# For 10,000 to 30,000 pairs on a CPU.
arch: robust_transformer_tiny
encoder-normalize-before: true
decoder-normalize-before: true
dropout: 0.2
batch-size: 96
max-tokens: 4096
optimizer: muon
fp16-no-flatten-grads: true     # under --fp16, Muon still has to see each matrix
lr: 0.01
weight-decay: 0.2
lr-scheduler: polynomial_decay
warmup-updates: 300
max-update: 3000
perturb-start: 0.5              # about where a plain model starts to overfit
clip-norm: 1.0
save-interval-updates: 150
num-workers: 0
