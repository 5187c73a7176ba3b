# Laid over recipes/robust.yaml for a classifier or tagger.
copy-rate: false
join-rate: false
bidirectional: false
source-noise: typo:0.15:0.6,upper:1:0.05,lower:1:0.1
perturb-epsilon: 0.1
perturb-direction: gradient
