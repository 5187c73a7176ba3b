"""Reading fairseq checkpoints without running their code, and averaging them."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from fairseq import models
from fairseq.data import Dictionary
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from .. import register
from ..errors import UserError

register()

# Other fairseq models pass settings from the checkpoint to `eval`.
_SAFE_MODELS = ("robust_transformer", "transformer", "lstm")

Checkpoint = dict[str, Any]


def read_checkpoint(path: Path) -> Checkpoint:
    """The checkpoint without its optimiser state."""
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise UserError(f"{path}: not loaded, it holds more than weights and settings") from None
    except FileNotFoundError:
        raise
    except (RuntimeError, EOFError, OSError, LookupError):
        raise UserError(f"{path}: the checkpoint is cut short or damaged") from None
    if not isinstance(checkpoint, dict) or not {"cfg", "model"} <= checkpoint.keys():
        raise UserError(f"{path}: not a fairseq checkpoint")
    checkpoint.pop("last_optimizer_state", None)
    return checkpoint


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


def build_model(checkpoint: Checkpoint, dictionary: Dictionary, name: Path) -> Any:
    """The checkpoint's model, ready to decode."""
    args = checkpoint["cfg"]["model"]
    arch = getattr(args, "_name", None)
    if models.ARCH_MODEL_NAME_REGISTRY.get(arch) not in _SAFE_MODELS:
        raise UserError(
            f"{name}: cannot load architecture {arch!r}, only {', '.join(_SAFE_MODELS)}"
        )
    args.encoder_embed_path = args.decoder_embed_path = None  # only used to start training
    task = TranslationTask(TranslationConfig(), dictionary, dictionary)
    try:
        model = models.build_model(args, task)
        model.load_state_dict(checkpoint["model"])
    except (RuntimeError, ValueError):
        raise UserError(f"{name}: its weights do not fit its settings or the vocabulary") from None
    model.make_generation_fast_(need_attn=False)
    return model
