# Method x perturbed side.
size: tiny-adam
flags: {arch: lstm, encoder-embed-dim: 128, decoder-embed-dim: 128, decoder-out-embed-dim: 128,
        encoder-hidden-size: 64, encoder-bidirectional: true, lr: 0.012, batch-size: 64,
        max-update: 2000, warmup-updates: 50, save-interval-updates: 500}
systems:
  - recipes: [baseline]
  - recipes: [advt, vat]
    grid: {perturb: [enc, dec, both]}
evaluate: {noise: [none]}
