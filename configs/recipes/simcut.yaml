# SimCut (Gao et al. 2022): a KL between the clean pass and one with a twentieth of its tokens zeroed.
criterion: vat_label_smoothed_cross_entropy
perturb-epsilon: 0
perturb-cutoff: 0.05
vat-weight: 3
vat-kl: coupled
