# What `domains` has as its baseline, under Adam: does Muon's lead hold outside Multi30k?
size: tiny-adam
flags: {encoder-layers: 2, decoder-layers: 2, dropout: 0.1, max-tokens: 2048, max-update: 3000,
        warmup-updates: 200, save-interval-updates: 1000, keep-interval-updates: 1}
evaluate: {noise: [none], beam: 2}
