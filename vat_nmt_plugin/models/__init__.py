"""`robust_transformer`, and the forward passes that the criterions run."""
