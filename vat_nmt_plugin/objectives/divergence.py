"""The KL between a clean and a perturbed prediction, and the gradients of their logits."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

# KL(clean || perturbed) with the clean side held fixed; the same with gradient through both
# sides; and the mean of the KLs in both directions.
KL_FORMS = ("fixed", "coupled", "symmetric")


@dataclass(frozen=True)
class Weights:
    """What the perturbed pass adds to the clean cross-entropy."""

    advt: float = 0.0
    vat: float = 0.0
    kl: str = "fixed"  # one of KL_FORMS

    @property
    def moves_clean(self) -> bool:
        """Whether the added terms send gradient into the clean pass."""
        return bool(self.vat) and self.kl != "fixed"


@dataclass
class Distribution:
    logits: Tensor  # [chunk, vocabulary]
    probs: Tensor

    @cached_property
    def log_normaliser(self) -> Tensor:
        # Read off the likeliest word: logsumexp would exponentiate everything a second time.
        return self.logits.amax(-1) - self.probs.amax(-1).log()


class Divergence:
    """Each pass over [chunk, vocabulary] counts, so the KL and its gradients share their products.

    The gradients are those of the weighted KL and of a side's cross-entropy, short of the latter's
    target. They overwrite their inputs: ask for the KL, the perturbed side and the clean, in turn.
    """

    def __init__(self, clean: Distribution, perturbed: Distribution, weights: Weights) -> None:
        self.p, self.q, self.weights = clean, perturbed, weights
        self.symmetric = bool(weights.vat) and weights.kl == "symmetric"

    @cached_property
    def _shifts(self) -> list[tuple[Tensor, Tensor]]:
        """The logits' difference times p, and times q if symmetric; each with its row sums."""
        shift = self.p.logits - self.q.logits
        under_q = [shift * self.q.probs] if self.symmetric else []
        return [(x, x.sum(-1, keepdim=True)) for x in (shift.mul_(self.p.probs), *under_q)]

    def kl(self) -> Tensor:
        means = [mean[:, 0] for _, mean in self._shifts]
        if self.symmetric:  # the normalisers cancel
            return (means[0] - means[1]).sum() / 2
        return (means[0] + (self.q.log_normaliser - self.p.log_normaliser)).sum()

    def perturbed_gradient(self) -> Tensor:
        advt, vat = self.weights.advt, self.weights.vat
        if self.symmetric:
            gradient = self._around_mean(1, self.q, -vat / 2, plus=advt + vat / 2)
            return gradient.sub_(self.p.probs, alpha=vat / 2)
        gradient = _scaled(self.q.probs, advt + vat)
        return gradient.sub_(self.p.probs, alpha=vat) if vat else gradient

    def clean_gradient(self) -> Tensor:
        vat = self.weights.vat
        if self.symmetric:
            gradient = self._around_mean(0, self.p, vat / 2, plus=1 + vat / 2)
            return gradient.sub_(self.q.probs, alpha=vat / 2)
        return self._around_mean(0, self.p, vat, 1.0) if self.weights.moves_clean else self.p.probs

    def _around_mean(self, side: int, own: Distribution, weight: float, plus: float) -> Tensor:
        """own x (weight x (shift - its mean under own) + plus)."""
        product, mean = self._shifts[side]
        return _scaled(product, weight).addcmul_(own.probs, plus - weight * mean)


def _scaled(gradient: Tensor, weight: float) -> Tensor:
    return gradient if weight == 1 else gradient.mul_(weight)
