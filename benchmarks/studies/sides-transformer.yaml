# Method x perturbed side, two controls, and robust without and with a bottleneck.
size: tiny-adam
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
  - recipes: [robust]
  - recipes: [robust]
    grid: {bottleneck: [vib]}
    flags: {vib-beta: 0.001, tc-weight: 0.01}
evaluate: {noise: [typo]}
