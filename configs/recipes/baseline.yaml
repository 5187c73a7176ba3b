# Plain label-smoothed cross-entropy, on the tuned path.
criterion: vat_label_smoothed_cross_entropy
vat-weight: 0
