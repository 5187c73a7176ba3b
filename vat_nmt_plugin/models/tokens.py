"""One side of a batch, and where its real tokens are."""

from dataclasses import dataclass

import torch
from torch import Tensor


def places_of(flags: Tensor, count: int | None) -> Tensor:
    """The flat indices of the true flags. Told their number, a GPU need not report to the host."""
    flags = flags.flatten()
    return (flags.nonzero() if count is None else torch.nonzero_static(flags, size=count))[:, 0]


@dataclass(frozen=True, eq=False)
class Tokens:
    padded: Tensor  # [sentences, slots], padded on either side
    lengths: Tensor
    places: Tensor  # [tokens]: the real ones among the flattened slots, in reading order

    @classmethod
    def of(cls, padded: Tensor, pad: int, count: int | None = None) -> "Tokens":
        real = padded.ne(pad)
        return cls(padded, real.sum(1), places_of(real, count))

    def pack(self, values: Tensor) -> Tensor:
        """From [sentences, slots, ...] to [tokens, ...]."""
        return values.flatten(0, 1).index_select(0, self.places)

    def unpack(self, values: Tensor) -> Tensor:
        """The way back, with zeros for padding."""
        flat = values.new_zeros(self.padded.numel(), *values.shape[1:])
        return flat.index_copy(0, self.places, values).unflatten(0, self.padded.shape)

    @property
    def ids(self) -> Tensor:
        return self.pack(self.padded)

    def carry_over(self, values: Tensor, other: "Tokens") -> Tensor:
        """Values of `other`'s tokens for ours: of the nearest equal token in the same sentence.

        A token that has no equal gets zeros.
        """
        ours, theirs = (x.unpack(torch.ones_like(x.places)).cumsum(1) for x in (self, other))
        equal = self.padded[:, :, None] == other.padded[:, None]
        distances = (ours[:, :, None] - theirs[:, None]).abs().masked_fill(~equal, 2**30)
        nearest = distances.argmin(-1, keepdim=True).expand(-1, -1, values.shape[1])
        return self.pack(other.unpack(values).gather(1, nearest) * equal.any(-1, keepdim=True))
