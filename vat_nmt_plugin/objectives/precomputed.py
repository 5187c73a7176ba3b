"""Gradients that are known before the backward pass.

A criterion must not write `.grad`: the task scales the loss, and zeroes that of a dummy batch.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


class _Precomputed(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, loss: Tensor, gradients: Sequence[Tensor], *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*gradients)
        return loss.clone()

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(gradient * scale for gradient in ctx.saved_tensors)


def with_gradients(loss: Tensor, inputs: Sequence[Tensor], gradients: Sequence[Tensor]) -> Tensor:
    """`loss`, as a function of `inputs` that has these gradients."""
    return _Precomputed.apply(loss.detach(), gradients, *inputs)
