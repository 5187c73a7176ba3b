"""A bare fairseq checkpoint, with the files that it does not hold."""

import logging
import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..corpora.plain import read_lines
from ..errors import UserError
from ..text.case_markers import TITLE
from ..text.subword_folder import SETTINGS, load_subwords
from ..text.subwords import Subwords
from .stored_model import StoredModel

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Foreign:
    src: str | None = None
    tgt: str | None = None
    dictionaries: Sequence[Path] = ()
    subword_model: Path | None = None


def foreign_model(path: Path, src: str, tgt: str, foreign: Foreign) -> StoredModel:
    from .language_tags import language_tags  # imports torch, which takes seconds

    given, model = foreign.dictionaries, foreign.subword_model
    if not (model and 1 <= len(given) <= 2):
        raise UserError(f"{path}: a bare checkpoint needs --dict FILE [FILE] and --subword-model")
    dictionaries = given[0], given[-1]
    if given[0].is_dir():
        dictionaries = given[0] / f"dict.{src}.txt", given[0] / f"dict.{tgt}.txt"
    pieces = {line.rpartition(" ")[0] for file in dictionaries for line in read_lines(file)}
    pieces = {piece for piece in pieces if piece and not piece.startswith("madeupword")}  # padding

    if model.is_file() and model.with_name(SETTINGS).is_file():  # it says more than the model
        model = model.parent
    if model.is_dir():
        subwords: Subwords = load_subwords(model)
        files = tuple(sorted(model.iterdir()))
    else:
        subwords, files = _guessed_subwords(path, model, src, tgt, pieces), (model,)
    tags = language_tags(path, pieces, src, tgt)
    return StoredModel(
        path,
        dictionaries,
        subwords,
        files,
        source_tag=tags.source,
        target_tag=tags.target,
        added_symbols=tags.added,
    )


def _guessed_subwords(path: Path, model: Path, src: str, tgt: str, pieces: set[str]) -> Subwords:
    from ..text.foreign_subwords import load_foreign_subwords

    subwords = load_foreign_subwords(model, src, tgt, pieces)
    initials = {piece[1:2] for piece in pieces if piece.startswith("▁")}
    if TITLE in pieces and initials and initials.isdisjoint(string.ascii_uppercase):
        raise UserError(f"{model}: may need case markers; give its whole subwords/ folder")
    tokens = "Moses tokens" if subwords.preprocessing.moses else "raw text"
    case = "lower case" if subwords.lowercases else "case kept"
    logger.info("%s: its dictionary suggests %s, %s", path, tokens, case)
    return subwords
