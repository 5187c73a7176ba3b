# For millions of pairs: batches of up to 32,768 tokens.
arch: robust_transformer_big
dropout: 0.3
max-tokens: 4096
update-freq: 8
lr: 0.0005
lr-scheduler: inverse_sqrt
warmup-updates: 4000
max-update: 300000
save-interval-updates: 2000
