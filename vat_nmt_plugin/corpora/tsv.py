"""Tab-separated pairs: two columns, or any number under a header that names them."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import UserError
from .plain import Row, read_lines

_SOURCE_NAMES = ("source", "src")
_TARGET_NAMES = ("target", "tgt", "trg", "reference", "ref", "translation")
_LANGUAGE_NAMES = {
    "de": ("german", "deutsch", "deu"),
    "en": ("english", "eng"),
    "fr": ("french", "français", "fra"),
}
# Corpora leave quotes bare, so the csv module would join lines at the first unmatched one.
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read_tsv(path: Path, src: str, tgt: str) -> Iterator[Row]:
    columns: list[int] = []
    width, all_quoted = 2, False
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        cells = line.split("\t")
        if not columns:
            if named := _named_columns(cells, src, tgt):
                columns, width, all_quoted = named, len(cells), all(map(_QUOTED.fullmatch, cells))
                continue
            reversed_name = re.search(rf"(?<![a-z]){tgt}[-_]{src}(?![a-z])", path.name, re.I)
            columns = [1, 0] if reversed_name else [0, 1]
        if len(cells) <= max(columns) or any(map(str.strip, cells[width:])):
            raise UserError(
                f"{path}:{number}: expected {width} tab-separated columns, found {len(cells)}; "
                f"mend the row, or start the file with a header that names {src} and {tgt}"
            )
        yield tuple(_unquote(cells[column], all_quoted) for column in columns)


def _named_columns(cells: list[str], src: str, tgt: str) -> list[int]:
    """The source's column, then those of the references: `en`, or `ref1` and `ref2`."""
    names = [cell.strip(' "').casefold() for cell in cells]

    def find(lang: str, roles: tuple[str, ...]) -> list[int]:
        known = "|".join((lang.casefold(), *_LANGUAGE_NAMES.get(lang, ()), *roles))
        return [i for i, name in enumerate(names) if re.fullmatch(rf"({known})[ ._-]?\d?", name)]

    sources, targets = find(src, _SOURCE_NAMES), find(tgt, _TARGET_NAMES)
    return [*sources, *targets] if len(sources) == 1 and targets else []


def _unquote(cell: str, all_quoted: bool) -> str:
    """Undo a spreadsheet's quoting, which shows in doubled quotes or in a quoted header."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted and (all_quoted or '""' in quoted[1]) else cell
