"""Everything that adapts fairseq to today's Python and PyTorch."""
