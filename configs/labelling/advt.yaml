# Laid over recipes/advt.yaml for a classifier or tagger.
perturb-epsilon: 0.1
