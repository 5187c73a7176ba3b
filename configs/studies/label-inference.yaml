# After Wu, Li, Ao, Meng, Wu and Li (2020): inference under attack, with a two-layer BERT.
# docs/labelling.md says how to make the files of the label- studies, for --from.
data:
  snli:
    {task: classify, train: snli/train.tsv, valid: snli/dev.tsv, test: snli/test.tsv, label-column: gold_label}
flags: {encoder: google/bert_uncased_L-2_H-128_A-2, lr: 0.0005}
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
