# Laid over recipes/vat.yaml for a classifier or tagger.
perturb-epsilon: 0.1
