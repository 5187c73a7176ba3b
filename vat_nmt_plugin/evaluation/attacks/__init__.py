"""Attacks on text. The searches take a scoring function, and know nothing of the model."""
