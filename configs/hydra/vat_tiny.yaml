# An example for fairseq-hydra-train. Give common.user_dir and task.data on the command line.
common:
  user_dir: ???
  log_format: json
  log_interval: 20
task:
  _name: translation
  data: ???
dataset:
  batch_size: 96
  max_tokens: 4096
  num_workers: 0
model:
  _name: robust_transformer_tiny
  share_all_embeddings: true
  encoder_normalize_before: true
  decoder_normalize_before: true
  dropout: 0.2
criterion:
  _name: vat_label_smoothed_cross_entropy
  label_smoothing: 0.1
  mixed_precision: auto
optimizer:
  _name: fused_adam
  adam_betas: (0.9, 0.98)
optimization:
  lr: [0.004]
  max_update: 3000
  clip_norm: 1.0
lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 300
checkpoint:
  no_epoch_checkpoints: true
