# Both terms, under one shared perturbation.
criterion: vat_label_smoothed_cross_entropy
advt-weight: 1
