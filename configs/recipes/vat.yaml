# Virtual adversarial training on both sides.
criterion: vat_label_smoothed_cross_entropy
