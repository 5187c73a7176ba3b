"""Pairs in the columns of a table: TSV, CSV and xlsx."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ..errors import UserError
from .columns import Cells, has_header, table_rows
from .plain import MAX_LINE_BYTES, Row, expansion_limit, read_lines, too_large
from .reading import Reading

_SEPARATORS = "\t;|,"  # of two that fit equally, the one that is rarer in prose
_SNIFFED_LINES = 200
# Corpora leave quotes bare, so the csv module would join lines at the first unmatched one.
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

csv.field_size_limit(MAX_LINE_BYTES)


def read_tsv(path: Path, reading: Reading) -> Iterator[Row]:
    return table_rows(tsv_cells(path), path, reading, "tab-separated ")


def read_csv(path: Path, reading: Reading) -> Iterator[Row]:
    return table_rows(csv_cells(path), path, reading)


def read_xlsx(path: Path, reading: Reading) -> Iterator[Row]:
    """Every visible sheet in turn. Where some have a header, the others are taken for notes."""
    from openpyxl import load_workbook  # takes a third of a second

    try:
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > expansion_limit(path):
                raise too_large(path)
        workbook = load_workbook(path, read_only=True, data_only=True)
        sheets = {}
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state them wrongly
                place = path if len(workbook.worksheets) == 1 else Path(f"{path}[{sheet.title}]")
                sheets[place] = sheet
        headed = [x for x in sheets if has_header(_sheet_cells(sheets[x].values), x, reading)]
        for place in headed or sheets:
            yield from table_rows(_sheet_cells(sheets[place].values), place, reading)
        reading.skipped["sheet_without_header"] += len(sheets) - len(headed or sheets)
        workbook.close()
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise UserError(f"{path}: not a whole xlsx workbook ({error})") from None


def _sheet_cells(rows: Iterator[tuple[object, ...]]) -> Iterator[Cells]:
    width = 0
    for number, values in enumerate(rows, 1):
        cells = ["" if value is None else str(value) for value in values]
        width = max(width, len(cells))  # a row is stored without its empty last cells
        yield number, cells + [""] * (width - len(cells))


def tsv_cells(path: Path) -> Iterator[Cells]:
    quoted = is_quoted(path)
    for number, line in enumerate(read_lines(path), 1):
        cells = line.split("\t")
        yield number, [_unquote(cell) for cell in cells] if quoted else cells


def csv_cells(path: Path) -> Iterator[Cells]:
    separator = separator_of(path)
    if separator == "\t" and not is_quoted(path):
        yield from tsv_cells(path)
        return
    lines = (f"{line}\n" for line in read_lines(path))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if number > 1 or not "".join(cells).lower().startswith("sep="):  # a hint for Excel
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}:{number}: not valid CSV ({error}); a cell that holds a quotation mark needs "
            "marks round it, and its own doubled"
        ) from None


def separator_of(path: Path) -> str:
    """The one that gives the most rows the same number of cells."""
    lines = [line for line in islice(read_lines(path), _SNIFFED_LINES) if line.strip()]

    def even_rows(separator: str) -> int:
        rows = csv.reader((line.replace("\r", " ") for line in lines), delimiter=separator)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=even_rows)
    return best if even_rows(best) else ","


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
