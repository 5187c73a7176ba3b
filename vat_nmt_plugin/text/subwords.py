"""Subword models: text to pieces and back, with no character ever lost to `<unk>`."""

import json
import shutil
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..storage.files import write_json
from . import case_markers
from .preprocessing import Preprocessing

KINDS = ("sentencepiece", "subword-nmt")
# Back-translation tag, direction tags and case markers. Text that spells one out stays text.
BACKTRANSLATED, REVERSED = "<bt>", "<2src>"
RESERVED = (BACKTRANSLATED, REVERSED, "<2tgt>", *case_markers.MARKERS)
_NOT_TEXT = frozenset((*RESERVED, "<unk>", "<<unk>>", "<s>", "</s>", "<pad>"))
SETTINGS = "subwords.json"

Sample = Callable[[str], Iterable[str]]  # the lines of one language; may be called again


def squeeze_spaces(line: str) -> str:
    """One plain space between words: fairseq splits pieces at every kind of white space."""
    return " ".join(line.split())


class Subwords(ABC):
    """One joint model for the languages `src` and `tgt`."""

    def __init__(self, src: str, tgt: str, preprocessing: Preprocessing) -> None:
        self.src, self.tgt, self.preprocessing = src, tgt, preprocessing

    @property
    def lowercases(self) -> bool:
        """Such a model cannot write capitals, so it is scored without regard to case."""
        return self.preprocessing.case == "lower"

    @abstractmethod
    def split(self, text: str, lang: str) -> list[str]:
        """The pieces of preprocessed text."""

    @abstractmethod
    def _join(self, pieces: list[str]) -> str: ...

    def encode(self, line: str, lang: str) -> list[str]:
        return self.split(squeeze_spaces(self.preprocessing.forward(line, lang)), lang)

    def decode(self, pieces: Iterable[str], lang: str) -> str:
        # A model can spell a line break in byte pieces; the result must stay one line.
        return self.preprocessing.backward(squeeze_spaces(self._text_of(pieces)), lang)

    def _text_of(self, pieces: Iterable[str]) -> str:
        return self._join([piece for piece in pieces if piece not in _NOT_TEXT])


class LearntSubwords(Subwords):
    """A model made by `learn_subwords`, stored in `preprocessing.folder`."""

    JOINER = ""  # ends a piece that the next one continues

    @abstractmethod
    def learn(self, units: dict[str, Counter[str]], size: int) -> None:
        """Write the model, from each language's counts."""

    @abstractmethod
    def vocabulary(self) -> list[str]:
        """Every piece that `encode` can return, after the reserved symbols."""

    @property
    def marks_case(self) -> bool:
        return self.preprocessing.case == "markers"

    def units(self, line: str, lang: str) -> list[str]:
        """Parts of a line that give the same pieces alone and together, so each is split once."""
        text = self.preprocessing.forward(line, lang)
        units = self.plain_units(text)
        return case_markers.regroup(text, units) if self.marks_case else units

    def plain_units(self, text: str) -> list[str]:
        return text.split()

    def stretches(self, unit: str) -> list[tuple[str, str]]:
        """The text that the subword model sees of a unit, with any case marker before each part."""
        return case_markers.mark(unit) if self.marks_case else [("", unit)]

    def pieces_of(self, unit: str, lang: str) -> list[str]:
        pieces = []
        for marker, text in self.stretches(unit):
            pieces += [marker] * bool(marker) + self.split(text, lang)
        return pieces

    def encode(self, line: str, lang: str) -> list[str]:
        return self.pieces_of(squeeze_spaces(self.preprocessing.forward(line, lang)), lang)

    def _text_of(self, pieces: Iterable[str]) -> str:
        plain = super()._text_of
        return case_markers.restore(pieces, plain) if self.marks_case else plain(pieces)

    def halves(self, piece: str) -> list[tuple[str, str]]:
        """The pairs of pieces that spell the same text."""
        if piece not in self._halves:
            pairs = ((piece[:i] + self.JOINER, piece[i:]) for i in range(1, len(piece)))
            self._halves[piece] = [
                pair
                for pair in pairs
                if self._known.issuperset(pair) and self._join([*pair]) == self._join([piece])
            ]
        return self._halves[piece]

    @cached_property
    def _halves(self) -> dict[str, list[tuple[str, str]]]:
        return {symbol: [] for symbol in _NOT_TEXT}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.vocabulary()) - _NOT_TEXT


def _build(folder: Path, kind: str, src: str, tgt: str, **steps: Any) -> LearntSubwords:
    # Imported on demand: a model needs only one of the two libraries.
    if kind == "sentencepiece":
        from .sentencepiece_model import SentencePieces

        return SentencePieces(src, tgt, Preprocessing(folder, **steps))
    from .moses_bpe import MosesBpe

    # Format version 1 had no steps, and always tokenised like this.
    steps = steps or {"moses": True, "escape": False, "split_last_stop": False}
    return MosesBpe(src, tgt, Preprocessing(folder, **steps))


def learn_subwords(
    sample: Sample,
    folder: Path,
    *,
    kind: str,
    size: int,
    src: str,
    tgt: str,
    normalize: bool = False,
    moses: bool = False,
    case: str = "keep",
) -> LearntSubwords:
    settings: dict[str, Any] = {"kind": kind, "src": src, "tgt": tgt, "normalize": normalize}
    settings |= {"moses": moses or case == "true", "case": case}  # the truecaser reads Moses tokens
    write_json(folder / SETTINGS, settings)
    model = _build(folder, **settings)
    units: dict[str, Counter[str]] = {src: Counter(), tgt: Counter()}
    for lang, counts in units.items():
        if case == "true":
            model.preprocessing.learn_case(sample(lang), lang)
        counts.update(chain.from_iterable(model.units(line, lang) for line in sample(lang)))
    model.learn({lang: _unmarked(model, counts) for lang, counts in units.items()}, size)
    return model


def _unmarked(model: LearntSubwords, units: Counter[str]) -> Counter[str]:
    if not model.marks_case:
        return units
    counts: Counter[str] = Counter()
    for unit, count in units.items():
        for _, text in model.stretches(unit):
            for part in model.plain_units(text):
                counts[part] += count
    return counts


def load_subwords(folder: Path) -> LearntSubwords:
    if not (folder / SETTINGS).is_file():
        raise UserError(f"{folder}: not a subword folder, it has no {SETTINGS}")
    return _build(folder, **json.loads((folder / SETTINGS).read_bytes()))


def copy_subwords(source: Path, folder: Path, *, reverse: bool = False) -> LearntSubwords:
    shutil.copytree(source, folder)
    if reverse:
        settings = json.loads((folder / SETTINGS).read_bytes())
        write_json(folder / SETTINGS, settings | {"src": settings["tgt"], "tgt": settings["src"]})
    return load_subwords(folder)
