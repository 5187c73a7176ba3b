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
    "en": ("english", "englisch", "anglais", "eng"),
    "fr": ("french", "français", "fra"),
}
_TITLE_ROWS = 5  # how far down a header is looked for
# Corpora leave quotes bare, so the csv module would join lines at the first unmatched one.
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read_tsv(path: Path, src: str, tgt: str) -> Iterator[Row]:
    columns: list[int] = []
    width, quoting, has_header = 2, is_quoted(path), False
    backwards = bool(re.search(rf"(?<![a-z]){tgt}[-_]{src}(?![a-z])", path.name, re.I))
    roles = (_TARGET_NAMES, _SOURCE_NAMES) if backwards else (_SOURCE_NAMES, _TARGET_NAMES)
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        cells = [*map(_unquote, line.split("\t"))] if quoting else line.split("\t")
        if not columns or (number <= _TITLE_ROWS and not has_header):
            sources, targets = _named(cells, src, roles[0]), _named(cells, tgt, roles[1])
            if has_header := len(sources) == 1 and bool(targets):
                if columns:
                    raise UserError(f"{path}:{number}: is a header; delete the rows above it")
                columns, width = [*sources, *targets], len(cells)
                continue
        if not columns:
            if sources or targets:
                raise UserError(
                    f"{path}:{number}: looks like a header, but does not name one {src} column "
                    f"and one for {tgt}; start the file with a row that does"
                )
            columns = [1, 0] if backwards else [0, 1]
        if len(cells) <= max(columns) or any(map(str.strip, cells[width:])):
            raise UserError(
                f"{path}:{number}: expected {width} tab-separated columns, found {len(cells)}; "
                f"mend the row, or start the file with a header that names {src} and {tgt}"
            )
        yield tuple(cells[column] for column in columns)


def _named(cells: list[str], lang: str, roles: tuple[str, ...]) -> list[int]:
    """The columns called, say, `en`, `en_US`, `English`, `target text` or `ref2`."""
    known = "|".join((lang, *_LANGUAGE_NAMES.get(lang, ()), *roles))
    name = re.compile(rf"({known})([ ._-]?\d|[_-][a-z]{{2}}|[ _-]text)?", re.I)
    return [column for column, cell in enumerate(cells) if name.fullmatch(cell.strip(' "'))]


def is_quoted(path: Path) -> bool:
    """Whether the whole file follows one of the rules by which spreadsheets quote cells."""
    rules = [re.compile(needs_quotes) for needs_quotes in ('"', '[",]', "")]
    for cell in (cell for line in read_lines(path) for cell in line.split("\t") if cell):
        text = _unquote(cell)
        if not (rules := [rule for rule in rules if bool(rule.search(text)) == (text != cell)]):
            return False
    return True


def _unquote(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
