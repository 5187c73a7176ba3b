"""Letter case as markers, so that `Hund`, `hund` and `HUND` share their subwords. Loses nothing.

`<title>` capitalises the next word. `<upper>` puts all in capitals up to the next marker, which
is `<lower>` if nothing else follows. Capitals inside a word, as in `iPhone`, stay in the text.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby

import regex

from .casing import lower, upper

UPPER, TITLE, LOWER = MARKERS = ("<upper>", "<title>", "<lower>")
_TWO_CAPITALS = regex.compile(r"\p{Lu}[^\p{Lu}\p{Ll}]*+\p{Lu}")
# A quick test first: what may be a capital, without a small Latin letter after it.
_PERHAPS_TWO = re.compile("[A-Z\xc0-\xde\u0100-\U0010ffff](?![a-z\xdf-\xf6\xf8-\xff])")
_FIRST_LETTER = regex.compile(r"[\p{Lu}\p{Ll}]")


def regroup(text: str, parts: list[str], lang: str = "") -> list[str]:
    """Join those parts of the text whose markers depend on each other."""
    if not _has_two_capitals(text):
        return parts
    groups: list[str] = []
    goes_on = False
    for part in parts:
        if goes_on:
            groups[-1] += f" {part}"
        else:
            groups.append(part)
        goes_on = _in_capitals(part.rpartition(" ")[2], lang)
    return groups


def mark(text: str, lang: str = "") -> list[tuple[str, str]]:
    """Stretches of the text, each with the marker that comes before it, or with ""."""
    stretches: list[tuple[str, list[str]]] = []
    for marker, word in _marked_words(text, lang):
        if not marker and stretches and stretches[-1][0] == UPPER:
            marker = LOWER
        if marker or not stretches:
            stretches.append((marker, []))
        stretches[-1][1].append(word)
    return [(marker, " ".join(words)) for marker, words in stretches]


def restore(pieces: Iterable[str], join: Callable[[list[str]], str], lang: str = "") -> str:
    """The text of subwords with markers among them. `join` gives that of subwords alone."""
    stretches, marker = [], ""
    for are_markers, group in groupby(pieces, MARKERS.__contains__):
        if are_markers:
            *_, marker = group
            continue
        text = join(list(group))
        if marker == UPPER:
            text = upper(text, lang)
        elif marker == TITLE:
            text = _capitalised(text, lang)
        stretches.append(text)
    return " ".join(stretches)


def _has_two_capitals(text: str) -> bool:
    """With no small letter between them."""
    first = _PERHAPS_TWO.search(text)
    return bool(first and _TWO_CAPITALS.search(text, first.start()))


def _marked_words(text: str, lang: str) -> Iterator[tuple[str, str]]:
    if not _has_two_capitals(text):
        yield from (_titled(word, lang) for word in text.split())
        return
    for in_capitals, group in groupby(text.split(), lambda word: _in_capitals(word, lang)):
        words = list(group)
        if in_capitals and _has_two_capitals(" ".join(words)):
            yield UPPER, lower(" ".join(words), lang)
        else:
            yield from (_titled(word, lang) for word in words)


@lru_cache(maxsize=1 << 16)
def _in_capitals(word: str, lang: str) -> bool:
    return upper(lower(word, lang), lang) == word


def _titled(word: str, lang: str) -> tuple[str, str]:
    if word.islower():
        return "", word
    lowered = _FIRST_LETTER.sub(lambda letter: lower(letter[0], lang), word, count=1)
    if lowered != word and _capitalised(lowered, lang) == word:
        return TITLE, lowered
    return "", word


def _capitalised(text: str, lang: str) -> str:
    return _FIRST_LETTER.sub(lambda letter: upper(letter[0], lang), text, count=1)
