"""Words as noise and attacks see them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from .casing import upper

LETTERS = regex.compile(r"(\p{L}[\p{L}\p{M}]*)")
# Text in these scripts goes on after an address without a space.
_ENDS_URL = r"\s\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\u3000-\u303f\uff00-\uffef"
URL = regex.compile(rf"(?:https?://|www\.)[^{_ENDS_URL}]*[^{_ENDS_URL}.,;:!?)\]\"'»“”]", regex.I)
_LOOP = re.compile(r"(\D{2,60}?)\1{3}")
_SPACE = re.compile(r"(\s+)")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]")
_CHARACTER = regex.compile(r"\X")


def words_and_gaps(line: str) -> list[str]:
    """Words, with their punctuation, at the even places; white space or nothing between them."""
    parts = _SPACE.split(line)
    if line.isascii() or not _UNSPACED.search(line):
        return parts
    finer = []
    for stretch, gap in zip(parts[::2], [*parts[1::2], ""], strict=True):
        *first, last = _dictionary_words(stretch)
        finer += [part for word in first for part in (word, "")] + [last, gap]
    return finer[:-1]


def _dictionary_words(stretch: str) -> list[str]:
    """ICU's dictionaries part them. What is in no such script stays whole, as an address does."""
    from icu4py.breakers import WordBreaker

    words, has_letters, was_unspaced = [""], False, False
    for segment in WordBreaker(stretch, "und"):
        is_word, is_unspaced = segment[0].isalnum(), bool(_UNSPACED.match(segment))
        if is_word and has_letters and (is_unspaced or was_unspaced):
            words.append("")
        words[-1] += segment
        if is_word:
            has_letters, was_unspaced = True, is_unspaced
    return words


def characters(word: str) -> list[str]:
    """Characters as readers count them: an accent or vowel sign stays with its letter."""
    return list(word) if word.isascii() else _CHARACTER.findall(word)


def loops(line: str) -> bool:
    """Whether some stretch of text comes four times in a row."""
    return bool(_LOOP.search(f"{line} "))


def match_case(word: str, like: str, lang: str = "en") -> str:
    if like.isupper() and len(like) > 1:
        return upper(word, lang)
    return upper(word[:1], lang) + word[1:] if like[:1].isupper() else word


@dataclass(frozen=True)
class Sentence:
    """Runs of letters, with everything between them kept as it is."""

    words: Sequence[str]
    gaps: Sequence[str]  # one more than there are words

    @classmethod
    def of(cls, line: str) -> "Sentence":
        parts = LETTERS.split(line)
        return cls(parts[1::2], parts[::2])

    @cached_property
    def _parts(self) -> list[str]:
        return [part for pair in zip(self.gaps, [*self.words, ""], strict=True) for part in pair]

    def with_swaps(self, swaps: Mapping[int, str]) -> str:
        parts = self._parts.copy()
        for index, word in swaps.items():
            parts[2 * index + 1] = word
        return "".join(parts)
