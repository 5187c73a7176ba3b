"""Subword models: text to pieces and back, with no character ever lost to `<unk>`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial

from . import case_markers
from .preprocessing import Preprocessing

KINDS = ("sentencepiece", "subword-nmt")
# Back-translation tag, direction tags and case markers. Text that spells one out stays text.
BACKTRANSLATED, REVERSED = "<bt>", "<2src>"
RESERVED = (BACKTRANSLATED, REVERSED, "<2tgt>", *case_markers.MARKERS)
_MOST_REMEMBERED = 100_000
_NOT_TEXT = frozenset((*RESERVED, "<unk>", "<<unk>>", "<s>", "</s>", "<pad>"))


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

    def encode_by_words(self, line: str, lang: str) -> list[str]:
        """The same pieces, but sooner where the words have come before."""
        return self.encode(line, lang)

    def decode(self, pieces: Iterable[str], lang: str) -> str:
        # A model can spell a line break in byte pieces; the result must stay one line.
        return self.preprocessing.backward(squeeze_spaces(self._text_of(pieces, lang)), lang)

    def _text_of(self, pieces: Iterable[str], lang: str) -> str:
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
        if not self.marks_case:
            return units
        return case_markers.regroup(text, units, self.preprocessing.casing(lang))

    def plain_units(self, text: str) -> list[str]:
        return text.split()

    def stretches(self, unit: str, lang: str) -> list[tuple[str, str]]:
        """The text that the subword model sees of a unit, with any case marker before each part."""
        if not self.marks_case:
            return [("", unit)]
        return case_markers.mark(unit, self.preprocessing.casing(lang))

    def pieces_of(self, unit: str, lang: str) -> list[str]:
        pieces = []
        for marker, text in self.stretches(unit, lang):
            pieces += [marker] * bool(marker) + self.split(text, lang)
        return pieces

    def encode(self, line: str, lang: str) -> list[str]:
        return self.pieces_of(squeeze_spaces(self.preprocessing.forward(line, lang)), lang)

    def encode_by_words(self, line: str, lang: str) -> list[str]:
        return [piece for unit in self.units(line, lang) for piece in self._remembered(unit, lang)]

    @cached_property
    def _remembered(self) -> Callable[[str, str], list[str]]:
        return lru_cache(_MOST_REMEMBERED)(self.pieces_of)

    def _text_of(self, pieces: Iterable[str], lang: str) -> str:
        plain = partial(super()._text_of, lang=lang)
        if not self.marks_case:
            return plain(pieces)
        return case_markers.restore(pieces, plain, self.preprocessing.casing(lang))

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
