# Laid over common.yaml for a tagger, where each text brings many labels.
batch-size: 16
