"""fairseq criterions: configuration, the order of passes, logging."""
