# After Wu, Li, Ao, Meng, Wu and Li (2020): each penalty's weight from 0, on development text.
data:
  de-en: {corpus: multi30k, src: de, tgt: en}
size: tiny
seeds: [1, 2, 3]
systems:
  - recipes: [baseline]
  - recipes: [vib-tc]
    grid: {tc-weight: [0, 0.01, 0.1, 1]}
  - recipes: [heads]
    grid: {heads-weight: [0, 0.01, 0.1, 1]}
evaluate: {development: true}
