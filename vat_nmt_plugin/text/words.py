"""Words as noise and attacks see them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import regex

LETTERS = regex.compile(r"(\p{L}[\p{L}\p{M}]*)")
URL = regex.compile(r"(?:https?://|www\.)\S*[^\s.,;:!?)\]\"'»“”]", regex.I)
# Languages group digits differently: 1,000.5 and 1 000,5 are the same number.
NUMBER = re.compile(r"\d+(?:[.,:]\d+|[ \u00a0\u202f']\d{3}(?!\d))*")
_LOOP = re.compile(r"(\D{2,60}?)\1{3}")
_CHARACTER = regex.compile(r"\X")


def characters(word: str) -> list[str]:
    """Characters as readers count them: an accent or vowel sign stays with its letter."""
    return list(word) if word.isascii() else _CHARACTER.findall(word)


def digits_of(number: str) -> str:
    return re.sub(r"\D", "", number)


def numbers_in(line: str) -> set[str]:
    found = NUMBER.search(line) and NUMBER.findall(URL.sub(" ", line))
    return {*map(digits_of, found or ())}


def loops(line: str) -> bool:
    """Whether some stretch of text comes four times in a row."""
    return bool(_LOOP.search(f"{line} "))


def match_case(word: str, like: str) -> str:
    if like.isupper() and len(like) > 1:
        return word.upper()
    return word[:1].upper() + word[1:] if like[:1].isupper() else word


@dataclass(frozen=True)
class Sentence:
    """Runs of letters, with everything between them kept as it is."""

    words: Sequence[str]
    gaps: Sequence[str]  # one more than there are words

    @classmethod
    def of(cls, line: str) -> "Sentence":
        parts = LETTERS.split(line)
        return cls(parts[1::2], parts[::2])

    def with_swaps(self, swaps: Mapping[int, str]) -> str:
        words = (swaps.get(index, word) for index, word in enumerate(self.words))
        return "".join(gap + word for gap, word in zip(self.gaps, [*words, ""], strict=True))
