# Four heads that repel each other, mixed before the output projection.
criterion: vib_tc_label_smoothed_cross_entropy
bottleneck: heads
