"""All that only classifiers and taggers need."""
