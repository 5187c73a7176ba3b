"""Muon (Jordan et al. 2024) for the hidden matrices, and AdamW for all other weights.

torch.optim.Muon does the same arithmetic, but one matrix at a time and always in bfloat16, which
many processors only emulate. It also needs torch 2.9.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
_ADAM_SIZE = 0.2  # the root mean square of a usual AdamW step, so that both share one rate
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5
_HIDDEN = "hidden matrix"
_OUTPUT_LAYERS = ("output_projection", "fc_out", "output")  # Transformer, LSTM, labeller


def mark_hidden_matrices(model: nn.Module) -> None:
    """All but the embeddings and the output layer. fairseq's float32 copies inherit this mark."""
    tables = {id(x.weight) for x in model.modules() if isinstance(x, nn.Embedding)}
    for name, weight in model.named_parameters():
        is_output = name.removesuffix(".weight").rpartition(".")[2] in _OUTPUT_LAYERS
        if weight.dim() == 2 and id(weight) not in tables and not is_output:
            vars(weight)["param_group"] = _HIDDEN


def is_hidden_matrix(weight: Tensor) -> bool:
    return getattr(weight, "param_group", None) == _HIDDEN


def orthogonalised(matrices: Tensor) -> Tensor:
    """Bring all singular values near 1, by Newton-Schulz. [count, rows, columns >= rows]"""
    linear, cubic, quintic = _QUINTIC
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-7)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear
        )
    return x


class MuonWithAdam(torch.optim.AdamW):
    dtype = torch.float32  # of the Newton-Schulz products

    def step(self, closure: Any = None) -> Any:
        with torch.no_grad():
            for group in self.param_groups:
                by_shape = defaultdict(list)
                for weight in filter(is_hidden_matrix, group["params"]):
                    if weight.grad is not None:
                        by_shape[tuple(sorted(weight.shape))].append(weight)
                for weights in by_shape.values():
                    self._step_together(weights, group["lr"], group["weight_decay"])
        return super().step(closure)

    def _step_together(self, weights: list[Tensor], rate: float, decay: float) -> None:
        directions = [_wide(self._direction(weight).to(self.dtype)) for weight in weights]
        steps = orthogonalised(torch.stack(directions))
        size = _ADAM_SIZE * steps.shape[2] ** 0.5
        for weight, step in zip(weights, steps.float(), strict=True):
            _wide(weight).mul_(1 - rate * decay).sub_(step, alpha=rate * size)

    def _direction(self, weight: Any) -> Tensor:
        """Nesterov's. It uses the gradient up, so that AdamW passes over this weight."""
        gradient, weight.grad = weight.grad, None
        if "momentum" not in (state := self.state[weight]):
            # AdamW looks for a step in every state that it loads.
            state.update(momentum=torch.zeros_like(weight), step=torch.zeros(()))
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix
