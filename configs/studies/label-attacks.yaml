# After Wu, Li, Ao, Meng, Wu and Li (2020): classifiers under attack. Add --encoder bow or lstm.
# docs/labelling.md says how to make the files of the label- studies, for --from.
data:
  sst2: {task: classify, train: sst2/train.csv, valid: sst2/dev.csv, test: sst2/test.csv}
  ag_news: {task: classify, train: ag_news/train.csv, valid: ag_news/dev.csv, test: ag_news/test.csv}
systems:
  - recipes: [baseline, heads, vib, vib-tc]
  - recipes: [robust]
    grid: {source-noise: ["natural:0.8:1"]}
    flags: {noise-lexicon: synonyms.json, vat-weight: 8, perturb-epsilon: 0.05}
evaluate: {noise: [typo]}
attack:
  pwws: {synonyms: synonyms.json}
  pwws-wordnet: {wordnet: true}     # a list that no system trains on
  # The paper has a population of 60 and 20 generations, at six times the cost.
  genetic: {method: genetic, synonyms: synonyms.json, population: 20, generations: 10}
