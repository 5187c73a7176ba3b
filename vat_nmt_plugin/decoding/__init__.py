"""From a stored model to one that translates sentences."""
