"""A labelled text, and where in a file to find one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError


class Example(NamedTuple):
    text: str  # words between single spaces; a tab parts the two texts of a pair
    label: str  # for tagging, one tag a word, between spaces
    line: int


@dataclass(frozen=True)
class Columns:
    text: Sequence[str] = ()
    label: str | None = None
    or_usual: bool = False  # whether the usual names will do in a file that lacks these


def tagged(words: Sequence[str], tags: Sequence[str], path: Path, number: int) -> Example:
    if len(words) != len(tags) or not all(map(str.strip, tags)):
        count = sum(bool(tag.strip()) for tag in tags)
        raise UserError(f"{path}:{number}: has {len(words)} words but {count} tags")
    text, label = (" ".join("_".join(x.split()) or "_" for x in side) for side in (words, tags))
    return Example(text, label, number)
