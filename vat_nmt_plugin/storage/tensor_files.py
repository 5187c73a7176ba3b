"""Files of tensors: read without running their code, and written whole or not at all."""

import argparse
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import torch

from ..errors import UserError
from .files import atomic

# Since 2.6 torch.load runs no code, and so rejects fairseq's own checkpoints: they hold a Namespace
# and, after --eval-bleu, NumPy counters. Allowing that plain data keeps `weights_only` on.
torch.serialization.add_safe_globals([argparse.Namespace, np.ndarray, np.dtype])
for _number in (np.int64(), np.float32(), np.float64()):
    torch.serialization.add_safe_globals([type(_number.dtype)])
for _value in (np.int64(), np.zeros(1)):
    _make = cast(Callable[..., object], _value.__reduce__()[0])
    for _module in ("numpy.core.multiarray", "numpy._core.multiarray"):  # of NumPy 1, and of 2
        torch.serialization.add_safe_globals([(_make, f"{_module}.{_make.__name__}")])


def load(
    file: Path | IO[bytes], name: object, map_location: torch.serialization.MAP_LOCATION = "cpu"
) -> Any:
    try:
        return torch.load(file, map_location=map_location, weights_only=True)
    except pickle.UnpicklingError:
        raise UserError(f"{name}: not loaded, it holds more than weights and settings") from None
    except (FileNotFoundError, PermissionError):
        raise
    except (RuntimeError, EOFError, OSError, LookupError):
        raise UserError(f"{name}: the checkpoint is cut short or damaged") from None


def save(content: object, path: Path) -> None:
    with atomic(path) as draft, draft.open("wb") as stream:
        try:
            torch.save(content, stream)
        except RuntimeError as error:  # what torch makes of a full disk
            raise (error.__context__ or error) from None
