"""Subword models: strings in, strings out. Knows nothing of fairseq."""
