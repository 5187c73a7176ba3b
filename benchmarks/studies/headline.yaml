# Both sides perturbed. Its first seed shares its runs with sides-transformer.
size: tiny-adam
flags: {encoder-layers: 2, decoder-layers: 2, batch-size: 64, max-update: 1000, warmup-updates: 150,
        save-interval-updates: 200, keep-interval-updates: 2}
seeds: [1, 2, 3]
systems:
  - recipes: [baseline]
  - recipes: [vat, vat-advt]
    grid: {perturb: [both]}
evaluate: {noise: [typo]}
