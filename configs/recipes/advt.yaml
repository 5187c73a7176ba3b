# Adversarial training on both sides.
criterion: adv_label_smoothed_cross_entropy
