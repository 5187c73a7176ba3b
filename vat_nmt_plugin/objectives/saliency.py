"""How much each input token moves each part of a latent."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd import forward_ad
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..errors import UserError
from .bottlenecks import Bottleneck, Gaussian, HeadsBottleneck

_COPIES_AT_ONCE = 64
MAX_PIECES = 64  # time grows with the square of the length, and a wider figure is unreadable


class Influence(NamedTuple):
    output: str
    tokens: list[str]
    parts: list[str]
    values: list[list[float]]  # [parts, tokens]


def require_length(pieces: int, most: int = MAX_PIECES) -> None:
    if not 0 < pieces <= most:
        raise UserError(f"the sentence has {pieces} subwords; saliency takes 1 to {most}")


def part_names(bottleneck: Bottleneck | None, width: int, parts: int) -> list[str]:
    if isinstance(bottleneck, HeadsBottleneck):
        heads = bottleneck.views.out_features // bottleneck.latent
        return [f"Head {index + 1}" for index in range(heads)]
    size = bottleneck.latent if bottleneck else width
    if size % parts:
        raise UserError(f"--parts {parts} must divide the latent size, {size}")
    return [f"Part {index + 1}" for index in range(parts)]


def latent_parts(state: Tensor, bottleneck: Bottleneck | None, parts: int) -> list[Tensor]:
    """A model's K heads, or else `parts` equal slices of its latent mean or of `state` itself."""
    latent = bottleneck.analyse(state) if bottleneck else None
    if latent is None or isinstance(latent, Gaussian):
        return list((latent.mean if latent else state).tensor_split(parts, -1))
    return list(latent.heads.unbind(-2))


@torch.no_grad()
def influence(parts_of: Callable[[Tensor], list[Tensor]], tokens: int, width: int) -> Tensor:
    """The L1 norm of the Jacobian of each part by each token's embedding: [parts, tokens].

    `parts_of` runs copies of one input, with [copies, tokens, width] added to their embeddings.
    Forward mode needs one copy per input number. Reverse mode would need one per output number,
    and K heads at every output position are many more.
    """

    def moved(token: int, dimensions: Tensor) -> Tensor:
        directions = torch.zeros(len(dimensions), tokens, width)
        directions[:, token] = F.one_hot(dimensions, width)
        with forward_ad.dual_level():
            parts = parts_of(forward_ad.make_dual(torch.zeros_like(directions), directions))
            return torch.stack([forward_ad.unpack_dual(part)[1].abs().sum() for part in parts])

    chunks = torch.arange(width).split(_COPIES_AT_ONCE)
    with sdpa_kernel(SDPBackend.MATH):  # the fused kernels have no forward-mode derivative
        moves = [[moved(token, chunk) for chunk in chunks] for token in range(tokens)]
    return torch.stack([torch.stack(of_token).sum(0) for of_token in moves], 1)


def influence_in_reverse(parts: list[Tensor], delta: Tensor) -> Tensor:
    """The same where outputs are few, from the `parts` of one input plus [tokens, width] zeros."""

    def moved(number: Tensor) -> Tensor:
        return torch.autograd.grad(number, delta, retain_graph=True)[0].abs().sum(-1)

    return torch.stack([torch.stack([*map(moved, part.flatten())]).sum(0) for part in parts])
