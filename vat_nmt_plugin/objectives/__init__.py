"""Plain PyTorch: perturbations, the vocabulary loss and precision. Knows nothing of fairseq."""
