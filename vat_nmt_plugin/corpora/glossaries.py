"""A glossary's file: on each line a term, and its translation unless it is to be kept."""

import csv
import re
from pathlib import Path

from ..errors import UserError
from ..text.languages import closeness
from .plain import read_lines

_SOURCE_NAMES = ("source", "src", "term")
_TARGET_NAMES = ("target", "tgt", "translation")
_TITLE_ROWS = 5  # how far down a header is looked for
_OTHER_SEPARATOR = re.compile(r"[,;=|→]|->")

_Row = tuple[int, list[str]]  # the number of its line, and its cells


def read_glossary(path: Path, src: str, tgt: str) -> dict[str, str]:
    """A term that is to be kept maps to an empty text."""
    rows, columns = _below_header(_rows(path), src, tgt)
    entries: dict[str, str] = {}
    for number, cells in rows:
        if not columns and any(cells[2:]):
            raise UserError(
                f"{path}:{number}: has more than a term and its translation; "
                f"start the file with a header that names {src} and {tgt}"
            )
        term, translation = ("".join(cells[x : x + 1]) for x in columns or (0, 1))
        if not term:
            raise UserError(f"{path}:{number}: has no term")
        if entries.setdefault(term, translation) != translation:
            raise UserError(f"{path}:{number}: gives {term!r} a second translation")
    if not entries:
        raise UserError(f"{path}: has no terms")
    return entries


def _rows(path: Path) -> list[_Row]:
    lines = list(read_lines(path))
    reader = csv.reader(lines, delimiter=_separator(path, lines), skipinitialspace=True)
    try:
        rows = [(reader.line_num, [" ".join(x.split()) for x in cells]) for cells in reader]
    except csv.Error as error:
        raise UserError(f"{path}:{reader.line_num}: {error}") from None
    if len(rows) < len(lines):
        number = next(count for count, (end, _) in enumerate(rows, 1) if end != count)
        raise UserError(f"{path}:{number}: has a quotation mark that is not closed")
    return [(number, cells) for number, cells in rows if any(cells)]


def _separator(path: Path, lines: list[str]) -> str:
    if any("\t" in line for line in lines):
        return "\t"
    if ".csv" in path.name.lower():
        return max(",;", key=lambda mark: sum(mark in line for line in lines))
    # Such lines would be taken for long terms, and never be found.
    parted = [number for number, line in enumerate(lines, 1) if _OTHER_SEPARATOR.search(line)]
    if parted:
        raise UserError(
            f"{path}:{parted[0]}: put a tab between a term and its translation, or name the file "
            ".csv; if the whole line is one term, end it with a tab"
        )
    return "\t"


def _below_header(rows: list[_Row], src: str, tgt: str) -> tuple[list[_Row], tuple[int, ...]]:
    """The entries, and the two columns if a header names them."""

    def columns_of(cells: list[str], lang: str, roles: tuple[str, ...]) -> list[int]:
        return [n for n, x in enumerate(cells) if x.lower() in roles or closeness(x, lang)]

    for place, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
        sources = columns_of(cells, src, _SOURCE_NAMES)
        targets = columns_of(cells, tgt, _TARGET_NAMES)
        if sources and targets:
            return rows[place + 1 :], (sources[0], targets[0])
    return rows, ()
