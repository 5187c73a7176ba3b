# After Wu, Li, Ao, Meng, Wu and Li (2020): domain shift, with a two-layer BERT.
# Each first test set is from the training domain.
# docs/labelling.md says how to make the files of the label- studies, for --from.
data:
  sentiment: {task: classify, train: yelp/train.csv, test: [yelp/test.csv, amazon/test.csv]}
  deception:
    task: classify
    train: opinion_spam/train.csv
    valid: opinion_spam/dev.csv
    test: [opinion_spam/test.csv, opinion_spam/negative.csv]
  part-of-speech:
    task: tag
    train: ud_ewt/train.conllu
    valid: ud_ewt/dev.conllu
    test: [ud_ewt/test.conllu, ud_ewt/email.conllu, ud_ewt/reviews.conllu, ud_ewt/answers.conllu]
  entities:
    task: tag
    train: wikigold/train.conll
    valid: wikigold/dev.conll
    test: [wikigold/test.conll, wnut17/test.conll]
flags: {encoder: google/bert_uncased_L-2_H-128_A-2, lr: 0.0005}
systems:
  - recipes: [baseline, heads, vib, vib-tc, robust]
evaluate: {noise: [typo]}
