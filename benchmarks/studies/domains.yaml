# The bottlenecks, trained on TED talks and tested on news and everyday sentences too.
flags: {encoder-layers: 2, decoder-layers: 2, dropout: 0.1, max-tokens: 2048, max-update: 3000,
        warmup-updates: 200, save-interval-updates: 1000, keep-interval-updates: 1}
recipes: [baseline, vib, heads, vib-tc]
evaluate: {noise: [none], beam: 2}
