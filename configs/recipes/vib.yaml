# A variational information bottleneck before the output projection.
criterion: vib_tc_label_smoothed_cross_entropy
bottleneck: vib
tc-weight: 0
