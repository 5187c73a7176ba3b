"""BERT-like encoders from Hugging Face, by name or folder. Their code is never run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ..errors import UserError, needs_extra
from .word_pieces import MAX_PIECES, WordPieces

if TYPE_CHECKING:
    from transformers import PretrainedConfig, PreTrainedModel

OWN_ENCODERS = ("bow", "cnn", "lstm")  # any other name is a pretrained model's
DEFAULT_ENCODER = "cnn"
CONFIG = "config.json"


@contextmanager
def _loading(name: object) -> Iterator[ModuleType]:
    with needs_extra("pretrained"):
        import transformers
    transformers.logging.set_verbosity_error()  # it would list the unused pre-training head
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except (OSError, ValueError) as error:
        raise UserError(
            f"--encoder {name}: is none of {', '.join(OWN_ENCODERS)}, and does not load as a "
            f"Hugging Face model: {str(error).strip().splitlines()[0]}"
        ) from None


def pretrained_config(name: str | Path) -> "PretrainedConfig":
    with _loading(name) as library:
        config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.is_encoder_decoder or type(config) not in library.MODEL_FOR_MASKED_LM_MAPPING:
            raise UserError(f"--encoder {name}: is a {config.model_type}, not an encoder like BERT")
    return config


def pretrained_pieces(name: str) -> WordPieces:
    positions = getattr(pretrained_config(name), "max_position_embeddings", MAX_PIECES)
    with _loading(name) as library:
        tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if not hasattr(tokenizer, "backend_tokenizer") or tokenizer.pad_token_id is None:
        raise UserError(f"--encoder {name}: needs a fast tokenizer with a padding symbol")
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder without one gives
        raise UserError(f"--encoder {name}: has no tokenizer; save that beside the model")
    limit = min(MAX_PIECES, positions, tokenizer.model_max_length)
    return WordPieces(tokenizer.backend_tokenizer, tokenizer.pad_token_id, limit)


def pretrained_model(name: str | Path, *, with_weights: bool) -> "PreTrainedModel":
    config = pretrained_config(name)
    # A config could otherwise name an attention kernel to download.
    options = {"trust_remote_code": False, "attn_implementation": "eager"}
    with _loading(name) as library:
        if with_weights:
            model = library.AutoModel.from_pretrained(name, **options)
        else:
            model = library.AutoModel.from_config(config, **options)
    if getattr(model, "pooler", None):
        model.pooler = None  # it would get no gradient
    return model.float()
