"""Corpus readers, and the synthetic corpus of the demo."""
