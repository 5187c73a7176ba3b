# After Wu, Li, Ao, Meng, Wu and Li (2020): the penalties' weights for a CNN, on development text.
# docs/labelling.md says how to make the files of the label- studies, for --from.
data:
  sst2: {task: classify, train: sst2/train.csv, valid: sst2/dev.csv, test: sst2/test.csv}
systems:
  - recipes: [baseline]
  - recipes: [vib]
    grid: {vib-beta: [0.001, 0.01, 0.1]}
  - recipes: [vib-tc]
    grid: {tc-weight: [0.01, 0.1, 1]}
  - recipes: [heads]
    grid: {heads-weight: [0.01, 0.1, 1]}
evaluate: {development: true, noise: [none]}
attack:
  pwws: {synonyms: synonyms.json}
