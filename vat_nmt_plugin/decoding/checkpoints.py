"""Reading fairseq checkpoints without running their code, and averaging them."""

import io
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from fairseq import models
from fairseq.data import Dictionary
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from .. import register
from ..corpora.plain import read_lines
from ..errors import UserError
from ..storage import tensor_files
from .stored_model import StoredModel

register()

# Other fairseq models pass settings from the checkpoint to `eval`.
_SAFE_MODELS = ("robust_transformer", "transformer", "lstm")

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


def load_model(stored: StoredModel, checkpoint: Checkpoint | None = None) -> Any:
    """The stored model, or `checkpoint` with its vocabulary, ready to decode."""
    checkpoint, name = checkpoint or read_checkpoint(stored.checkpoint), stored.checkpoint
    args = checkpoint["cfg"]["model"]
    arch = getattr(args, "_name", None)
    if models.ARCH_MODEL_NAME_REGISTRY.get(arch) not in _SAFE_MODELS:
        raise UserError(
            f"{name}: cannot load architecture {arch!r}, only {', '.join(_SAFE_MODELS)}"
        )
    args.encoder_embed_path = args.decoder_embed_path = None  # only used to start training
    task = TranslationTask(TranslationConfig(), *map(_read_dictionary, stored.dictionaries))
    try:
        model = models.build_model(args, task)
        model.load_state_dict(checkpoint["model"])
    except (RuntimeError, ValueError):
        raise UserError(f"{name}: its weights do not fit its settings or the vocabulary") from None
    model.make_generation_fast_(need_attn=False)
    return model


def _read_dictionary(path: Path) -> Dictionary:
    try:
        return Dictionary.load(io.StringIO("\n".join(filter(None, read_lines(path)))))
    except (ValueError, RuntimeError):
        raise UserError(
            f"{path}: not a fairseq dictionary, with `piece count` on each line"
        ) from None
