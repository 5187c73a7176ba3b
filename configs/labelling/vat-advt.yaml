# Laid over recipes/vat-advt.yaml for a classifier or tagger.
perturb-epsilon: 0.1
