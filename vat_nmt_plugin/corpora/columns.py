"""Which columns of a table hold the source and its references."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from ..errors import UserError
from ..text.languages import is_language_name
from .plain import Row
from .reading import Reading, one_line

_SOURCE_NAMES = ("source", "src")
_TARGET_NAMES = ("target", "tgt", "trg", "reference", "ref", "translation")
_TITLE_ROWS = 5  # how far down a header is looked for
# As in `ref2`, `target text` and `sentence_eng_Latn`.
_DECORATION = re.compile(r"^(?:text|sentence)[ _-]|[ _-](?:text|sentence)$|[ ._-]?\d$", re.I)

Cells = tuple[int, list[str]]  # the number of a row's line, and its cells


def table_rows(
    table: Iterable[Cells], path: Path, reading: Reading, separated: str = ""
) -> Iterator[Row]:
    """Two columns need no header. `separated` describes the columns in a message."""
    filled = _filled(table)
    top = list(islice(filled, _TITLE_ROWS))
    columns, width, start = _layout(top, path, reading)
    for reading.line, cells in chain(top[start:], filled):
        if start and cells == top[start - 1][1]:  # files that were joined repeat their header
            continue
        if len(cells) <= max(columns) or any(map(str.strip, cells[width:])):
            raise UserError(
                f"{path}:{reading.line}: expected {width} {separated}columns, found {len(cells)}; "
                f"mend the row, start the file with a header that names {reading.src} and "
                f"{reading.tgt}, or give --columns SOURCE TARGET"
            )
        yield tuple(one_line(cells[column]) for column in columns)


def has_header(table: Iterable[Cells], path: Path, reading: Reading) -> bool:
    top = islice(_filled(table), _TITLE_ROWS)
    return any(named_columns(cells, path, reading) for _, cells in top)


def _filled(table: Iterable[Cells]) -> Iterator[Cells]:
    return (row for row in table if any(map(str.strip, row[1])))


def named_columns(names: Sequence[str], path: Path, reading: Reading) -> list[int]:
    """The source's column and those of its references, or none if these are no such names."""
    if reading.columns:
        spelt = [name.strip().casefold() for name in names]
        wanted = [name.casefold() for name in reading.columns]
        return [spelt.index(name) for name in wanted] if {*wanted} <= {*spelt} else []
    sources, targets = _candidates(names, path, reading)
    if not (sources and targets):
        return []
    # Several targets are references only where a number tells them apart, as in ref1 and ref2.
    if len(sources) > 1 or len({_bare(names[column]) for column in targets}) > 1:
        raise unclear(f"{path}: has several columns for one language", names, reading)
    return [*sources, *targets]


def unclear(cause: str, names: Sequence[str], reading: Reading) -> UserError:
    found = ", ".join(repr(name[:30]) for name in names[:20])
    return UserError(
        f"{cause}: found {found}; give the {reading.src} and {reading.tgt} columns "
        "with --columns SOURCE TARGET"
    )


def _layout(top: list[Cells], path: Path, reading: Reading) -> tuple[list[int], int, int]:
    """The columns to read, how many a row may have, and how many rows precede the pairs."""
    for place, (number, cells) in enumerate(top):
        if columns := named_columns(cells, path, reading):
            if not all(_is_title(above) for _, above in top[:place]):
                raise UserError(f"{path}:{number}: is a header; delete the rows above it")
            return columns, len(cells), place + 1
    if not top:
        return [0, 1], 2, 0
    number, first = top[0]
    if reading.columns:
        if not all(name.isdecimal() and int(name) for name in reading.columns):
            raise unclear(f"{path}:{number}: lacks {' or '.join(reading.columns)}", first, reading)
        return [int(name) - 1 for name in reading.columns], len(first), 0
    if any(_candidates(first, path, reading)) or all(map(is_language_name, first)):
        cause = f"{path}:{number}: looks like a header, but does not name both languages"
        raise unclear(cause, first, reading)
    return [1, 0] if _is_named_backwards(path, reading) else [0, 1], 2, 0


def _candidates(names: Sequence[str], path: Path, reading: Reading) -> tuple[list[int], list[int]]:
    """A language's name counts before a role's."""
    bare = [_bare(name) for name in names]
    sources, targets = reading.sides(bare)
    first = [column for column, name in enumerate(bare) if name in _SOURCE_NAMES]
    second = [column for column, name in enumerate(bare) if name in _TARGET_NAMES]
    if sources and targets:
        return sources, targets
    if sources:  # beside a language, either role means the other one
        return sources, second or first
    if targets:
        return first or second, targets
    return (second, first) if _is_named_backwards(path, reading) else (first, second)


def _bare(name: str) -> str:
    return _DECORATION.sub("", name.strip(' "')).casefold()


def _is_title(cells: list[str]) -> bool:
    return sum(bool(cell.strip()) for cell in cells) == 1


def _is_named_backwards(path: Path, reading: Reading) -> bool:
    pair = f"{re.escape(reading.tgt)}[-_]{re.escape(reading.src)}"
    return bool(re.search(rf"(?<![a-z]){pair}(?![a-z])", path.name, re.I))
