"""Letter case as markers, so that `Hund`, `hund` and `HUND` share their subwords. Loses nothing.

`<title>` capitalises the next word. `<upper>` puts all in capitals up to the next marker, which
is `<lower>` if nothing else follows. Capitals inside a word, as in `iPhone`, stay in the text.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import regex

UPPER, TITLE, LOWER = MARKERS = ("<upper>", "<title>", "<lower>")
_TWO_CAPITALS = regex.compile(r"\p{Lu}[^\p{Lu}\p{Ll}]*+\p{Lu}")
_FIRST_LETTER = regex.compile(r"[\p{Lu}\p{Ll}]")


def regroup(text: str, parts: list[str]) -> list[str]:
    """Join those parts of the text whose markers depend on each other."""
    if not _TWO_CAPITALS.search(text):
        return parts
    groups: list[list[str]] = []
    for part in parts:
        if not (groups and _in_capitals(groups[-1][-1].rpartition(" ")[2])):
            groups.append([])
        groups[-1].append(part)
    return [" ".join(group) for group in groups]


def mark(text: str) -> list[tuple[str, str]]:
    """Stretches of the text, each with the marker that comes before it, or with ""."""
    stretches: list[tuple[str, list[str]]] = []
    for marker, word in _marked_words(text):
        if not marker and stretches and stretches[-1][0] == UPPER:
            marker = LOWER
        if marker or not stretches:
            stretches.append((marker, []))
        stretches[-1][1].append(word)
    return [(marker, " ".join(words)) for marker, words in stretches]


def restore(pieces: Iterable[str], join: Callable[[list[str]], str]) -> str:
    """The text of subwords with markers among them. `join` gives that of subwords alone."""
    stretches, marker = [], ""
    for are_markers, group in groupby(pieces, MARKERS.__contains__):
        if are_markers:
            *_, marker = group
        else:
            text = join(list(group))
            stretches.append({UPPER: str.upper, TITLE: _capitalised}.get(marker, str)(text))
    return " ".join(stretches)


def _marked_words(text: str) -> Iterator[tuple[str, str]]:
    if not _TWO_CAPITALS.search(text):
        yield from map(_titled, text.split())
        return
    for in_capitals, group in groupby(text.split(), _in_capitals):
        words = list(group)
        if in_capitals and _TWO_CAPITALS.search(" ".join(words)):
            yield UPPER, " ".join(words).lower()
        else:
            yield from map(_titled, words)


def _in_capitals(word: str) -> bool:
    return word.lower().upper() == word


def _titled(word: str) -> tuple[str, str]:
    if word.islower():
        return "", word
    lowered = _FIRST_LETTER.sub(lambda letter: letter[0].lower(), word, count=1)
    return (TITLE, lowered) if lowered != word == _capitalised(lowered) else ("", word)


def _capitalised(text: str) -> str:
    return _FIRST_LETTER.sub(lambda letter: letter[0].upper(), text, count=1)
