"""From a stored model to a fairseq model in memory."""

import io
from pathlib import Path

from fairseq import models
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from .. import register
from ..corpora.plain import read_lines
from ..errors import UserError
from ..storage.checkpoints import Checkpoint, read_checkpoint
from .stored_model import StoredModel

register()

# Other fairseq models pass settings from the checkpoint to `eval`.
_SAFE_MODELS = ("robust_transformer", "transformer", "lstm")


def load_model(
    stored: StoredModel, checkpoint: Checkpoint | None = None
) -> FairseqEncoderDecoderModel:
    """The stored model, or `checkpoint` with its vocabulary, ready to decode."""
    checkpoint, name = checkpoint or read_checkpoint(stored.checkpoint), stored.checkpoint
    args = checkpoint["cfg"]["model"]
    arch = getattr(args, "_name", None)
    if models.ARCH_MODEL_NAME_REGISTRY.get(arch) not in _SAFE_MODELS:
        raise UserError(
            f"{name}: cannot load architecture {arch!r}, only {', '.join(_SAFE_MODELS)}"
        )
    args.encoder_embed_path = args.decoder_embed_path = None  # only used to start training
    dictionaries = [_read_dictionary(path) for path in stored.dictionaries]
    for dictionary in dictionaries:
        for symbol in stored.added_symbols:
            dictionary.add_symbol(symbol)
    task = TranslationTask(TranslationConfig(), *dictionaries)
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
