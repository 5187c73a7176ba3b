# Method x perturbed side, and two controls.
flags: {encoder-layers: 2, decoder-layers: 2, batch-size: 64, max-update: 1000, warmup-updates: 150,
        save-interval-updates: 200, keep-interval-updates: 2}
systems:
  - recipes: [baseline]
  - recipes: [advt, vat]
    grid: {perturb: [enc, dec, both]}
  - recipes: [baseline]
    grid: {word-dropout: [0.1]}
  - recipes: [advt]
    grid: {perturb-direction: [random]}
evaluate: {noise: [typo]}
