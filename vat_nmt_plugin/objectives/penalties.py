"""What is asked of a bottleneck's latent. Inputs hold real tokens only: [tokens, ...]."""

from typing import Any

import torch
from torch import Tensor

from .precision import widen

_ACTIVE_VARIANCE = 0.01  # the threshold of Burda, Grosse and Salakhutdinov (2016)
_LEAST_SHRINKAGE = 1e-6


def gaussian_kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL(N(mean, variance) || N(0, I)) in nats per token, for each dimension: [latent]."""
    mean, log_variance = widen(mean), widen(log_variance)
    return (mean.square() + log_variance.exp() - log_variance - 1).mean(0) / 2


def active_units(mean: Tensor) -> Tensor:
    """How many dimensions still change with the input."""
    return (widen(mean).var(0, correction=0) > _ACTIVE_VARIANCE).sum()


def total_correlation(mean: Tensor, log_variance: Tensor, groups: int = 0) -> Tensor:
    """Second-order dependence, in nats, in the mixture of all the tokens' Gaussians.

    It is taken between `groups` equal slices of the dimensions; with 0, between all dimensions.
    Correlations are shrunk by the share of their squares that sampling alone would explain. That
    removes the bias of about latent^2 / (4 tokens) and keeps the result finite with few tokens.
    """
    count, size = mean.shape
    with torch.autocast(mean.device.type, enabled=False):
        centred = widen(mean) - widen(mean).mean(0)
        signal = centred.square().sum(0) / max(count - 1, 1)
        variance = (signal + widen(log_variance).exp().mean(0)).clamp_min(1e-20)
        scaled = centred * (variance * max(count - 1, 1)).rsqrt()
        identity = torch.eye(size, dtype=scaled.dtype, device=scaled.device)
        correlations = (scaled.T @ scaled) * (1 - identity)

        shares = signal / variance  # a dimension's own noise adds nothing to the sampling error
        by_chance = (shares.sum().square() - shares.square().sum()) / max(count - 1, 1)
        shrinkage = by_chance / correlations.square().sum().clamp_min(1e-12)
        matrix = identity + (1 - shrinkage.clamp(_LEAST_SHRINKAGE, 1)) * correlations
        dependence = -_half_log_determinant(matrix)
        if groups:
            blocks = matrix.view(groups, size // groups, groups, -1).diagonal(dim1=0, dim2=2)
            dependence = dependence + _half_log_determinant(blocks.permute(2, 0, 1)).sum()
    return dependence


def _half_log_determinant(matrices: Tensor) -> Tensor:
    return _LogDeterminant.apply(matrices) / 2


class _LogDeterminant(torch.autograd.Function):
    """For positive definite matrices. Autograd's way through the factor costs 3 times as much."""

    @staticmethod
    def forward(ctx: Any, matrices: Tensor) -> Tensor:
        # Without a check, so that an overflow reaches the optimiser's own handling as a NaN.
        factor = torch.linalg.cholesky_ex(matrices).L
        ctx.save_for_backward(factor)
        return 2 * factor.diagonal(dim1=-2, dim2=-1).log().sum(-1)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> Tensor:
        (factor,) = ctx.saved_tensors
        # cholesky_inverse would stall a GPU to check its result.
        identity = torch.eye(factor.shape[-1], dtype=factor.dtype, device=factor.device)
        inverse = torch.linalg.solve_triangular(factor, identity, upper=False)
        return scale[..., None, None] * (inverse.mT @ inverse)


def head_pairs(heads: Tensor) -> tuple[Tensor, Tensor]:
    """Cosines and squared distances of all pairs among [tokens, K, latent]: [tokens, pairs]."""
    heads = widen(heads)
    products = heads @ heads.mT
    first, second = torch.triu_indices(
        heads.shape[1], heads.shape[1], offset=1, device=heads.device
    )
    squares, crossed = products.diagonal(dim1=1, dim2=2), products[:, first, second]
    cosines = crossed * (squares[:, first] * squares[:, second]).clamp_min(1e-20).rsqrt()
    return cosines, squares[:, first] + squares[:, second] - 2 * crossed


def repulsion(cosines: Tensor) -> Tensor:
    """The mean over pairs of max(0, 2 - ||u - v||^2) for unit vectors, summed over tokens."""
    return (2 * cosines).relu().mean(-1).sum()
