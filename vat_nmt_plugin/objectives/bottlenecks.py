"""Bottlenecks over any hidden state: [..., width] in, [..., width] out.

Each starts as the identity, or close to it, so that it can be added to a trained model.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .precision import Precision, widen

KINDS = ("none", "vib", "heads")

_LOG_VARIANCE_BOUND = 8.0
_FIRST_LOG_VARIANCE = -4.0  # little noise at first: the penalty raises it where it does no harm
_HEAD_SPREAD = 0.3  # how far each head starts from the identity, relative to its input's norm


@dataclass(frozen=True)
class Gaussian:
    """What a variational bottleneck makes of a state. Both parts are [..., latent], float32."""

    output: Tensor
    mean: Tensor
    log_variance: Tensor


@dataclass(frozen=True)
class Mixture:
    """What K heads make of a state."""

    output: Tensor
    heads: Tensor  # [..., K, latent]
    shares: Tensor  # [..., K], summing to 1


class Bottleneck(nn.Module, ABC):
    kind: str

    def __init__(self, width: int, latent: int | None) -> None:
        super().__init__()
        self.latent = latent or width
        self.restore = None
        if self.latent != width:
            self.restore = nn.Linear(self.latent, width, bias=False)
            nn.init.orthogonal_(self.restore.weight)

    @abstractmethod
    def analyse(
        self, state: Tensor, noise: Tensor | None = None, precision: Precision | None = None
    ) -> Gaussian | Mixture:
        """The output with the latent behind it. Passes given the same `noise` share a sample."""

    def noise(self, *shape: int) -> Tensor | None:
        """A draw for states of [*shape, width], or None where the output is deterministic."""
        return None

    def forward(self, state: Tensor) -> Tensor:
        return self.analyse(state, self.noise(*state.shape[:-1])).output

    def _first_map(self, width: int) -> Tensor:
        """[latent, width]: the map that `restore` undoes."""
        return torch.eye(width) if self.restore is None else self.restore.weight.detach().T

    def _output(self, latent: Tensor, state: Tensor, precision: Precision | None) -> Tensor:
        latent = latent.to(state.dtype)
        if self.restore is None:
            return latent
        return _apply(self.restore, latent, precision).to(state.dtype)


class VariationalBottleneck(Bottleneck):
    """VIB: a residual MLP gives a Gaussian. Training samples from it, inference takes its mean."""

    kind = "vib"

    def __init__(self, width: int, latent: int | None = None) -> None:
        super().__init__(width, latent)
        self.hidden = nn.Linear(width, width)
        self.shift = nn.Linear(width, self.latent)
        self.spread = nn.Linear(width, self.latent)
        for weight in (self.shift.weight, self.shift.bias, self.spread.weight):
            nn.init.zeros_(weight)
        nn.init.constant_(self.spread.bias, _FIRST_LOG_VARIANCE)
        self.reduce = None
        if self.restore is not None:
            self.reduce = nn.Linear(width, self.latent, bias=False)
            self.reduce.weight.data.copy_(self._first_map(width))

    def noise(self, *shape: int) -> Tensor | None:
        if not self.training:
            return None
        return torch.randn(*shape, self.latent, device=self.spread.weight.device)

    def analyse(
        self, state: Tensor, noise: Tensor | None = None, precision: Precision | None = None
    ) -> Gaussian:
        mean, hidden = self._mean(state, precision)
        unbounded = widen(_apply(self.spread, hidden, precision))
        # A soft bound: a clamp would leave a unit that has reached it without gradient.
        log_variance = _LOG_VARIANCE_BOUND * torch.tanh(unbounded / _LOG_VARIANCE_BOUND)
        sample = mean if noise is None else mean + (log_variance / 2).exp() * noise
        return Gaussian(self._output(sample, state, precision), mean, log_variance)

    def forward(self, state: Tensor) -> Tensor:
        if self.training:
            return super().forward(state)
        return self._output(self._mean(state, None)[0], state, None)  # spares the variance

    def _mean(self, state: Tensor, precision: Precision | None) -> tuple[Tensor, Tensor]:
        hidden = F.relu(_apply(self.hidden, state, precision))
        skip = state if self.reduce is None else _apply(self.reduce, state, precision)
        return widen(skip) + _apply(self.shift, hidden, precision), hidden


class HeadsBottleneck(Bottleneck):
    """K linear views of the state, mixed by a learnt attention before anything else reads them."""

    kind = "heads"

    def __init__(self, width: int, heads: int, latent: int | None = None) -> None:
        super().__init__(width, latent)
        self.views = nn.Linear(width, heads * self.latent, bias=False)
        self.query = nn.Parameter(torch.zeros(self.latent))
        offsets = torch.randn(heads, self.latent, width) * _HEAD_SPREAD / math.sqrt(width)
        # The offsets cancel under the even shares that a zero query gives.
        weights = self._first_map(width) + offsets - offsets.mean(0)
        self.views.weight.data.copy_(weights.flatten(0, 1))

    def analyse(
        self, state: Tensor, noise: Tensor | None = None, precision: Precision | None = None
    ) -> Mixture:
        heads = widen(_apply(self.views, state, precision)).unflatten(-1, (-1, self.latent))
        shares = (heads @ widen(self.query)).softmax(-1)
        mixed = (shares[..., None, :] @ heads)[..., 0, :]
        return Mixture(self._output(mixed, state, precision), heads, shares)


def _apply(layer: nn.Linear, x: Tensor, precision: Precision | None) -> Tensor:
    if precision is None:
        return layer(x)
    bias = None if layer.bias is None else precision.operand(layer.bias)
    return precision.linear(x, precision.operand(layer.weight), bias)
