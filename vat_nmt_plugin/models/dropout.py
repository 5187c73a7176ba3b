"""Dropout masks from raw random bits: on a CPU, `bernoulli_` costs a tenth of a stock update."""

import numpy as np
import torch
from torch import Tensor

_LEVELS = 2**16  # rates are met to within 1 / 65,536


def dropout_mask(like: Tensor, rate: float) -> Tensor:
    """Zeros and 1 / (1 - rate), drawn from PyTorch's generator so that its state replays them."""
    if not like.is_cpu:
        return torch.nn.functional.dropout(torch.ones_like(like), rate)
    dropped = round(rate * _LEVELS)
    if dropped >= _LEVELS:
        return torch.zeros_like(like)
    count = like.numel()
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = generator.random_raw(-(-count // 4)).view(np.uint16)[:count]
    mask = np.multiply(draws >= dropped, np.float32(_LEVELS / (_LEVELS - dropped)))
    return torch.from_numpy(mask).view(like.shape).to(like.dtype)


def dropout(x: Tensor, rate: float) -> Tensor:
    return x * dropout_mask(x, rate) if rate else x
