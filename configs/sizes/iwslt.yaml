# For about 200,000 pairs: the schedule of fairseq's IWSLT14 example.
arch: robust_transformer_iwslt
dropout: 0.3
weight-decay: 0.0001
max-tokens: 4096
lr: 0.0005
lr-scheduler: inverse_sqrt
warmup-updates: 4000
max-update: 50000
save-interval-updates: 1000
