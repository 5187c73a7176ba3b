# Laid over common.yaml for an encoder from Hugging Face.
batch-size: 32
lr: 0.00005
warmup-updates: 30
max-epoch: 5
dropout: 0.1
