# The variational bottleneck, with a penalty on the total correlation of its latent.
criterion: vib_tc_label_smoothed_cross_entropy
bottleneck: vib
