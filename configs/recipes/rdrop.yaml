# R-Drop (Liang et al. 2021): two dropout samples, each scored, tied by a symmetric KL.
criterion: vat_label_smoothed_cross_entropy
perturb-epsilon: 0
advt-weight: 1
vat-weight: 5
vat-kl: symmetric
