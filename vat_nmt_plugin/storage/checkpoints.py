"""Reading fairseq checkpoints without running their code, and averaging them."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from ..errors import UserError
from . import tensor_files

Checkpoint = dict[str, Any]


def read_checkpoint(path: Path) -> Checkpoint:
    """The checkpoint without its optimiser state."""
    checkpoint = tensor_files.load(path, path)
    try:
        # Hydra stores a dictionary, and fairseq before 1.0 only its command line.
        checkpoint["cfg"] = checkpoint.get("cfg") or {"model": checkpoint["args"]}
        args = checkpoint["cfg"]["model"]
        args = checkpoint["cfg"]["model"] = Namespace(**args) if isinstance(args, dict) else args
        args._name = getattr(args, "_name", None) or args.arch
        checkpoint["model"].keys()
    except (AttributeError, LookupError, TypeError):
        raise UserError(f"{path}: not a fairseq checkpoint") from None
    checkpoint.pop("last_optimizer_state", None)
    return checkpoint


def updates_of(checkpoint: Checkpoint) -> int:
    return checkpoint["optimizer_history"][-1]["num_updates"]


def average_checkpoints(paths: Sequence[Path]) -> Checkpoint:
    """The last of `paths` with the mean of all their weights. Two are in memory at a time."""
    sums: dict[str, torch.Tensor] = {}
    for path in paths:
        checkpoint = read_checkpoint(path)
        for name, weight in checkpoint["model"].items():
            sums[name] = sums.get(name, 0) + weight.double()
    for name, weight in checkpoint["model"].items():
        weight.copy_(sums[name] / len(paths))  # in place, so that tied weights stay tied
    return checkpoint


def forget_paths(settings: object) -> None:
    """Blank every absolute path in a checkpoint's settings, at any depth: a model gets shared."""
    values = vars(settings) if isinstance(settings, Namespace) else settings
    if not isinstance(values, dict):
        return
    for name, value in values.items():
        if name == "user_dir":  # fairseq would import it, and fail where it is not
            values[name] = None
        elif isinstance(value, str) and Path(value).is_absolute():
            values[name] = Path(value).name
        else:
            forget_paths(value)
