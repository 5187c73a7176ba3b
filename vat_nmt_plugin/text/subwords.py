"""Subword models: text to pieces and back, with no character ever lost to `<unk>`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import UserError
from ..files import write_json

KINDS = ("sentencepiece", "subword-nmt")
# Back-translation tag, direction tags and case markers. Text that spells one out stays text.
RESERVED = ("<bt>", "<2src>", "<2tgt>", "<upper>", "<title>", "<lower>")
_NOT_TEXT = frozenset((*RESERVED, "<unk>", "<<unk>>", "<s>", "</s>", "<pad>"))
_SETTINGS = "subwords.json"

Corpus = Callable[[], Iterator[tuple[str, str]]]  # yields (line, language); may be called again


def squeeze_spaces(line: str) -> str:
    """One plain space between words: fairseq splits pieces at every kind of white space."""
    return " ".join(line.split())


class Subwords(ABC):
    """One joint model for the languages `src` and `tgt`, stored in `folder`."""

    def __init__(self, folder: Path, src: str, tgt: str) -> None:
        self.src, self.tgt = src, tgt

    @staticmethod
    @abstractmethod
    def learn(corpus: Corpus, folder: Path, size: int) -> None: ...

    @abstractmethod
    def vocabulary(self) -> list[str]:
        """Every piece that `encode` can return, after the reserved symbols."""

    @abstractmethod
    def _split(self, line: str, lang: str) -> list[str]: ...

    @abstractmethod
    def _join(self, pieces: list[str], lang: str) -> str: ...

    def encode(self, line: str, lang: str) -> list[str]:
        return self._split(squeeze_spaces(line), lang)

    def decode(self, pieces: Iterable[str], lang: str) -> str:
        # A model can spell a line break in byte pieces; the result must stay one line.
        return squeeze_spaces(self._join([p for p in pieces if p not in _NOT_TEXT], lang))


def _implementation(kind: str) -> type[Subwords]:
    # Imported on demand: sacremoses alone takes half a second.
    if kind == "sentencepiece":
        from .sentencepiece_model import SentencePieces

        return SentencePieces
    from .moses_bpe import MosesBpe

    return MosesBpe


def learn_subwords(
    corpus: Corpus, folder: Path, *, kind: str, size: int, src: str, tgt: str
) -> Subwords:
    folder.mkdir(parents=True)
    _implementation(kind).learn(corpus, folder, size)
    write_json(folder / _SETTINGS, {"kind": kind, "src": src, "tgt": tgt})
    return load_subwords(folder)


def load_subwords(folder: Path) -> Subwords:
    if not (folder / _SETTINGS).is_file():
        raise UserError(f"{folder}: not a subword folder, it has no {_SETTINGS}")
    settings = json.loads((folder / _SETTINGS).read_text(encoding="utf-8"))
    return _implementation(settings["kind"])(folder, settings["src"], settings["tgt"])
