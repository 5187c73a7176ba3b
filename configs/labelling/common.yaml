# fairseq-train flags for every classifier and tagger. A recipe, then the command line override them.
arch: labeller
optimizer: fused_adam
mixed-precision: auto
seed: 1
batch-size: 64
lr: 0.002
clip-norm: 1.0
max-epoch: 15
patience: 3
validate-after-updates: 100     # a slow start must not end the run
penalty-warmup: 100
report-accuracy: true
best-checkpoint-metric: accuracy
maximize-best-checkpoint-metric: true
no-epoch-checkpoints: true
num-workers: 0
log-interval: 20
