# fairseq-train flags for every run. A size, then a recipe, then the command line override them.
share-all-embeddings: true
label-smoothing: 0.1
optimizer: fused_adam
adam-betas: (0.9, 0.98)
mixed-precision: auto
seed: 1
no-epoch-checkpoints: true
keep-interval-updates: 5        # these are the checkpoints that get averaged
validate-interval: 1000000      # validate and save by updates, not by epochs
save-interval: 1000000
skip-invalid-size-inputs-valid-test: true
log-interval: 20
