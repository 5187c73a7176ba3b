"""Output projection, cross-entropy and KL in one sweep over chunks of tokens.

Logits exist for one chunk at a time. Their gradient is written in closed form while they are
still in the cache, so nothing of the size tokens x vocabulary is kept for the backward pass.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import torch
from torch import Tensor

from .precision import Precision, widen
from .precomputed import with_gradients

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
class _Distribution:
    logits: Tensor  # [chunk, vocabulary]
    probs: Tensor

    @cached_property
    def log_normaliser(self) -> Tensor:
        # Read off the likeliest word: logsumexp would exponentiate everything a second time.
        return self.logits.amax(-1) - self.probs.amax(-1).log()


class VocabularyLoss:
    """The losses of one batch. Features are [tokens, width], `target` is [tokens]; no padding."""

    def __init__(
        self,
        weight: Tensor,
        bias: Tensor | None,
        target: Tensor,
        *,
        smoothing: float,
        precision: Precision,
        chunk_rows: int | None = None,
    ) -> None:
        self.parameters = [weight] if bias is None else [weight, bias]
        self.weight = precision.operand(weight.detach())
        self.bias = None if bias is None else precision.operand(bias.detach())
        self.target = target
        self.precision = precision
        # fairseq's smoothing: the reference gets 1 - smoothing, the other words share the rest.
        self.floor = smoothing / (len(weight) - 1)
        self.peak = 1.0 - smoothing - self.floor
        # Long chunks make faster products. At least four, so that small batches save memory too.
        # A GPU has no cache to stay in, and pays for each kernel.
        most = 512 if weight.is_cpu else 2048
        count = len(target)
        rows = chunk_rows or min(max(count // 256 * 64, most // 4), most)
        # Multiples of 64 and a short rest: few shapes, so a CPU's generated kernels are reused.
        edges = sorted({*range(0, count, rows), count // 64 * 64 * weight.is_cpu, count})
        self.chunks = [slice(*pair) for pair in pairwise(edges)]

    def __call__(
        self,
        clean: Tensor,
        perturbed: Tensor | None = None,
        weights: Weights | None = None,
        *,
        count_correct: bool = False,
        with_clean: bool = True,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the training loss, and each of its terms unweighted, summed over tokens.

        Without `with_clean`, the loss holds the added terms alone, and `clean` is a constant.
        """
        weights = weights or Weights()
        features = [clean] if perturbed is None else [clean, perturbed]
        inputs = [*features[not with_clean :], *self.parameters]
        differentiate = torch.is_grad_enabled()
        with torch.no_grad():
            sums = [widen(torch.zeros_like(tensor)) for tensor in inputs if differentiate]
            terms: dict[str, Tensor] = {}
            for rows in self.chunks:
                chunk_terms = self._sweep(rows, features, sums, weights, count_correct, with_clean)
                for name, value in chunk_terms.items():
                    terms[name] = terms.get(name, 0) + value
            loss = terms["ce_loss"] * with_clean
            loss = loss + weights.advt * terms.get("advt_loss", 0)
            loss = loss + weights.vat * terms.get("vat_loss", 0)
        if differentiate:
            loss = with_gradients(loss, inputs, sums)
        return loss, terms

    @torch.no_grad()
    def search_gradient(self, clean: Tensor, perturbed: Tensor, weights: Weights) -> Tensor:
        """The gradient of the added terms with respect to the perturbed features, up to scale."""

        def chunk_gradient(rows: slice) -> Tensor:
            q = self._distribution(perturbed[rows])
            p = self._distribution(clean[rows]) if weights.vat else q
            gradient = self._logit_gradients(p, q, self.target[rows], weights, with_clean=False)[0]
            return self.precision.linear(gradient, self.weight.T)

        gradient = widen(torch.cat([chunk_gradient(rows) for rows in self.chunks]))
        # The search gets no loss scaling from the optimiser, and would underflow in float16.
        return (gradient / gradient.abs().amax().clamp_min(1e-30)).to(perturbed.dtype)

    def _sweep(
        self,
        rows: slice,
        features: list[Tensor],
        sums: list[Tensor],
        weights: Weights,
        count_correct: bool,
        with_clean: bool,
    ) -> dict[str, Tensor]:
        """Return one chunk's terms, and add its gradients to `sums` unless that is empty."""
        p, *others = (self._distribution(states[rows]) for states in features)
        q, target = others[0] if others else None, self.target[rows]
        terms = self._terms(p, q, target, weights, count_correct)
        if not sums:
            return terms
        features = features[not with_clean :]
        for index, gradient in enumerate(self._logit_gradients(p, q, target, weights, with_clean)):
            gradient = self.precision.operand(gradient)
            sums[index][rows] = self.precision.linear(gradient, self.weight.T)
            self._accumulate(sums[len(features) :], gradient, features[index][rows])
        return terms

    def _distribution(self, features: Tensor) -> _Distribution:
        logits = widen(self.precision.linear(features, self.weight, self.bias))
        return _Distribution(logits, logits.softmax(-1))

    def _cross_entropy(self, p: _Distribution, target: Tensor) -> tuple[Tensor, Tensor]:
        """The smoothed and the plain cross-entropy."""
        normaliser = p.log_normaliser
        nll = (normaliser - p.logits.gather(1, target[:, None])[:, 0]).sum()
        uniform = (normaliser - p.logits.mean(-1)).sum() * p.logits.shape[1]
        return self.peak * nll + self.floor * uniform, nll

    def _terms(
        self,
        p: _Distribution,
        q: _Distribution | None,
        target: Tensor,
        weights: Weights,
        count_correct: bool,
    ) -> dict[str, Tensor]:
        terms = dict(zip(("ce_loss", "nll_loss"), self._cross_entropy(p, target), strict=True))
        if count_correct:
            terms["n_correct"] = p.logits.argmax(-1).eq(target).sum()
        if q is not None and weights.advt:
            terms["advt_loss"] = self._cross_entropy(q, target)[0]
        if q is not None and weights.vat:
            shift = p.logits - q.logits
            if weights.kl == "symmetric":  # the normalisers cancel
                terms["vat_loss"] = shift.mul_(p.probs - q.probs).sum() / 2
            else:
                offset = q.log_normaliser - p.log_normaliser
                terms["vat_loss"] = (shift.mul_(p.probs).sum(-1) + offset).sum()
        return terms

    def _logit_gradients(
        self,
        p: _Distribution,
        q: _Distribution | None,
        target: Tensor,
        weights: Weights,
        with_clean: bool,
    ) -> list[Tensor]:
        """For the clean logits, then for the perturbed ones. Overwrites the probabilities."""
        clean_kl = perturbed = None
        if q is not None and weights.vat:
            if weights.kl == "symmetric":
                clean_kl = _symmetric_kl_gradient(p, q) if with_clean else None
                perturbed = _symmetric_kl_gradient(q, p)
            else:
                clean_kl = _kl_gradient(p, q) if with_clean and weights.moves_clean else None
                perturbed = torch.sub(q.probs, p.probs, out=None if weights.advt else q.probs)
            perturbed = _scaled(perturbed, weights.vat)
        if q is not None and weights.advt:
            advt = _scaled(self._into_cross_entropy_gradient(q, target), weights.advt)
            perturbed = advt if perturbed is None else perturbed.add_(advt)
        clean = self._into_cross_entropy_gradient(p, target) if with_clean else None
        if clean is not None and clean_kl is not None:
            clean.add_(clean_kl, alpha=weights.vat)
        return [gradient for gradient in (clean, perturbed) if gradient is not None]

    def _into_cross_entropy_gradient(self, p: _Distribution, target: Tensor) -> Tensor:
        gradient, column = p.probs.sub_(self.floor), target[:, None]
        return gradient.scatter_(1, column, gradient.gather(1, column) - self.peak)

    def _accumulate(self, sums: list[Tensor], logit_gradient: Tensor, features: Tensor) -> None:
        """Add one chunk's share to the gradients of the output weight and bias."""
        features = self.precision.operand(features)
        if self.precision.dtype == sums[0].dtype:
            sums[0].addmm_(logit_gradient.T, features)
        else:
            sums[0] += (logit_gradient.T @ features).to(self.precision.dtype)
        if self.bias is not None:
            sums[1] += logit_gradient.sum(0, dtype=sums[1].dtype)


def _scaled(gradient: Tensor, weight: float) -> Tensor:
    return gradient if weight == 1 else gradient.mul_(weight)


def _kl_gradient(own: _Distribution, other: _Distribution, plus: float = 0.0) -> Tensor:
    """The gradient of KL(own || other) for own's logits, and `plus` times own's probabilities."""
    weighted = (own.logits - other.logits).mul_(own.probs)
    return weighted.addcmul_(own.probs, plus - weighted.sum(-1, keepdim=True))


def _symmetric_kl_gradient(own: _Distribution, other: _Distribution) -> Tensor:
    """The gradient of (KL(own || other) + KL(other || own)) / 2 with respect to own's logits."""
    return _kl_gradient(own, other, plus=1.0).sub_(other.probs).mul_(0.5)
