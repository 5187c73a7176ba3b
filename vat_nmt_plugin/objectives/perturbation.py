"""Perturbations of token embeddings: their size, and the search for the worst direction.

All tensors here hold real tokens only, sentence after sentence: [tokens, width].
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from .precision import widen

Deltas = dict[str, Tensor]  # one perturbation for each perturbed side

# Relative to the embeddings' norm, and at least 10 times each format's rounding error.
_PROBE_SIZES = {torch.bfloat16: 5e-2, torch.float16: 1e-2}


def probe_size(dtype: torch.dtype) -> float:
    """A probe small enough to measure curvature, yet large enough to survive rounding."""
    return _PROBE_SIZES.get(dtype, 1e-3)


def token_norm(vectors: Tensor) -> Tensor:
    """The root mean square of the tokens' L2 norms."""
    return widen(vectors.detach()).square().sum(-1).mean().sqrt()


@dataclass(frozen=True)
class Sphere:
    """The perturbations of one side that have the allowed size."""

    embeddings: Tensor
    scale: Tensor  # the embeddings' typical norm, so that one epsilon serves every model
    sentence_lengths: Tensor | None  # None: each token is normalised alone

    @classmethod
    def around(cls, embeddings: Tensor, lengths: Tensor, *, per_sentence: bool) -> "Sphere":
        return cls(embeddings.detach(), token_norm(embeddings), lengths if per_sentence else None)

    def project(self, direction: Tensor, epsilon: float) -> Tensor:
        """Scale `direction` to `epsilon` x `scale` per token, or to that on average per sentence.

        A direction that is zero, or that overflowed in half precision, gives no perturbation.
        """
        # Squares of the gradients of confident tokens underflow in float32.
        direction = direction.double().nan_to_num(0.0, 0.0, 0.0)
        squares = direction.square().sum(-1)
        if self.sentence_lengths is not None:
            means = torch.segment_reduce(
                squares, "mean", lengths=self.sentence_lengths, unsafe=True
            )
            squares = means.repeat_interleave(self.sentence_lengths, output_size=len(squares))
        factor = torch.where(squares > 0, epsilon * self.scale * squares.rsqrt(), 0.0)
        return (direction * factor[:, None]).to(self.scale.dtype)

    def random(self, epsilon: float) -> Tensor:
        return self.project(torch.randn_like(self.embeddings, dtype=self.scale.dtype), epsilon)


def ascend(
    spheres: Mapping[str, Sphere],
    first_gradients: Deltas,
    gradients_at: Callable[[Deltas], Deltas],
    *,
    epsilon: float,
    steps: int,
) -> Deltas:
    """Follow the first gradient out to the spheres, then climb along them for `steps` - 1 more."""

    def project(directions: Deltas) -> Deltas:
        return {side: spheres[side].project(directions[side], epsilon) for side in spheres}

    deltas = project(first_gradients)
    for _ in range(steps - 1):
        moves = project(gradients_at(deltas))
        deltas = project({side: deltas[side] + moves[side] for side in spheres})
    return deltas


def cut(embeddings: Tensor, delta: Tensor | None, chosen: Tensor) -> Tensor:
    """`delta`, except that the chosen tokens end up as zeros and pass on no gradient."""
    return torch.where(chosen[:, None], -embeddings, 0.0 if delta is None else delta)
