"""Output projection, cross-entropy and KL in one sweep over chunks of tokens.

Logits exist for one chunk at a time. Their gradient is written in closed form while they are
still in the cache, so nothing of the size tokens x vocabulary is kept for the backward pass.
"""

from itertools import pairwise

import torch
from torch import Tensor

from .divergence import Distribution, Divergence, Weights
from .precision import Precision, widen
from .precomputed import with_gradients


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
            gradient = Divergence(p, q, weights).perturbed_gradient()
            gradient = self._minus_target(gradient, self.target[rows], weights.advt)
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
        pair, target = Divergence(p, others[0], weights) if others else None, self.target[rows]
        terms = self._terms(p, pair, target, count_correct)
        if not sums:
            return terms
        gradients = []  # of the clean logits, then of the perturbed ones
        if pair:
            gradients.append(self._minus_target(pair.perturbed_gradient(), target, weights.advt))
        if with_clean:
            clean = pair.clean_gradient() if pair else p.probs
            gradients.insert(0, self._minus_target(clean, target, 1.0))
        features = features[not with_clean :]
        for index, gradient in enumerate(gradients):
            gradient = self.precision.operand(gradient)
            sums[index][rows] = self.precision.linear(gradient, self.weight.T)
            self._accumulate(sums[len(features) :], gradient, features[index][rows])
        return terms

    def _distribution(self, features: Tensor) -> Distribution:
        logits = widen(self.precision.linear(features, self.weight, self.bias))
        return Distribution(logits, logits.softmax(-1))

    def _cross_entropy(self, p: Distribution, target: Tensor) -> tuple[Tensor, Tensor]:
        """The smoothed and the plain cross-entropy."""
        normaliser = p.log_normaliser
        nll = (normaliser - p.logits.gather(1, target[:, None])[:, 0]).sum()
        uniform = (normaliser - p.logits.mean(-1)).sum() * p.logits.shape[1]
        return self.peak * nll + self.floor * uniform, nll

    def _terms(
        self, p: Distribution, pair: Divergence | None, target: Tensor, count_correct: bool
    ) -> dict[str, Tensor]:
        terms = dict(zip(("ce_loss", "nll_loss"), self._cross_entropy(p, target), strict=True))
        if count_correct:
            terms["n_correct"] = p.logits.argmax(-1).eq(target).sum()
        if pair and pair.weights.advt:
            terms["advt_loss"] = self._cross_entropy(pair.q, target)[0]
        if pair and pair.weights.vat:
            terms["vat_loss"] = pair.kl()
        return terms

    def _minus_target(self, gradient: Tensor, target: Tensor, weight: float) -> Tensor:
        """Take off the smoothed reference, which completes a cross-entropy's gradient."""
        if not weight:
            return gradient
        gradient, column = gradient.sub_(weight * self.floor), target[:, None]
        return gradient.scatter_(1, column, gradient.gather(1, column) - weight * self.peak)

    def _accumulate(self, sums: list[Tensor], logit_gradient: Tensor, features: Tensor) -> None:
        """Add one chunk's share to the gradients of the output weight and bias."""
        features = self.precision.operand(features)
        if self.precision.dtype == sums[0].dtype:
            sums[0].addmm_(logit_gradient.T, features)
        else:
            sums[0] += (logit_gradient.T @ features).to(self.precision.dtype)
        if self.bias is not None:
            sums[1] += logit_gradient.sum(0, dtype=sums[1].dtype)
