"""The plan of a run, running `fairseq-train`, resuming, and choosing the model."""
