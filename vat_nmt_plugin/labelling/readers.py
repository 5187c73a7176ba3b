"""Labelled text as people have it: CSV, TSV, JSON Lines, CoNLL and CoNLL-U."""

import csv
import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from ..corpora.plain import format_of, read_lines
from ..corpora.tables import is_quoted, separator_of
from ..errors import UserError
from .conll import read_conll, read_conllu
from .examples import Columns, Example, tagged

_TEXT_NAMES = (
    *(("text",), ("sentence",), ("tokens",), ("word",)),
    *(("text1", "text2"), ("text", "text_pair"), ("sentence1", "sentence2")),
    *(("premise", "hypothesis"), ("question", "sentence")),
)
_LABEL_NAMES = (("label",), ("labels",), ("tag",), ("tags",))
_LONGEST_SENTENCE = 500

Record = tuple[int, Sequence[str], Sequence[object]]  # its line, the columns, their values


def read_examples(path: Path, task: str, columns: Columns) -> Iterator[Example]:
    suffix = format_of(path)
    if suffix in (".jsonl", ".ndjson"):
        return _by_name(_json_lines(path), path, task, columns)
    if task != "tag":
        if suffix not in (".csv", ".tsv"):
            raise UserError(f"{path}: --task classify reads .csv, .tsv and .jsonl files")
        return _by_name(_table(path, suffix), path, task, columns)
    if suffix == ".csv" or (suffix == ".tsv" and _names_a_text(path, columns)):
        return _as_sentences(list(_by_name(_table(path, suffix), path, task, columns)), path)
    return (read_conllu if suffix == ".conllu" else read_conll)(path, columns)


def _names_a_text(path: Path, columns: Columns) -> bool:
    """CoNLL files, which need no header, are often called .tsv too."""
    first = next(filter(str.strip, read_lines(path)), "")
    given = (name for name in columns.text if not name.isdecimal())
    known = {name.casefold() for name in (*given, *(names[0] for names in _TEXT_NAMES))}
    return any(cell.strip(' "').casefold() in known for cell in first.split("\t"))


def _as_sentences(rows: list[Example], path: Path) -> Iterator[Example]:
    """A table may hold a sentence in each row, or a word, with empty rows between sentences."""
    if any(" " in row.text for row in rows) or len(rows) < 2:
        yield from rows
        return
    if len(rows) > _LONGEST_SENTENCE and rows[-1].line - rows[0].line < len(rows):
        raise UserError(f"{path}: has a word in each row; put an empty row after each sentence")
    for _, group in groupby(enumerate(rows), key=lambda item: item[1].line - item[0]):
        words, tags, lines = zip(*(row for _, row in group), strict=True)
        yield tagged(words, tags, path, lines[0])


def _table(path: Path, suffix: str) -> Iterator[Record]:
    if suffix == ".csv":
        return _rows(path, "CSV", separator_of(path))
    # Corpora leave quotes bare, and spreadsheets and data frames do not.
    if is_quoted(path) or next(read_lines(path), "").startswith('"'):
        return _rows(path, "TSV", "\t")
    try:
        return iter(list(_rows(path, "TSV", "\t", quoted=False)))
    except UserError as bare:
        try:  # a quoted cell with a line break
            return iter(list(_rows(path, "TSV", "\t")))
        except UserError:
            raise bare from None


def _rows(path: Path, name: str, separator: str, quoted: bool = True) -> Iterator[Record]:
    lines = (f"{line}\n" for line in read_lines(path))
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, strict=True, delimiter=separator, quoting=quoting)  # type: ignore[arg-type]
    header: list[str] = []
    start = 1
    try:
        for cells in reader:
            # Files that were joined repeat their header.
            if not "".join(cells).strip() or _spelling(cells) == _spelling(header):
                pass
            elif not header:
                header = cells
            elif len(cells) < len(header) or "".join(cells[len(header) :]).strip():
                raise UserError(
                    f"{path}:{start}: has {len(cells)} columns, but the header has {len(header)}"
                )
            else:
                yield start, header, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}:{start}: not valid {name}: {error}") from None


def _spelling(cells: Sequence[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _json_lines(path: Path) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            json.dumps(record, ensure_ascii=False).encode()  # half of an escaped emoji is no text
            yield number, [*record.keys()], [*record.values()]
        except (ValueError, AttributeError, RecursionError):
            raise UserError(f"{path}:{number}: expected one valid JSON object a line") from None


def _by_name(
    records: Iterator[Record], path: Path, task: str, columns: Columns
) -> Iterator[Example]:
    header: Sequence[str] | None = None
    for number, names, values in records:
        if names != header:
            header, place = names, f"{path}:{number}" if "json" in path.name.lower() else str(path)
            label_names = [columns.label] if columns.label else []
            texts = _find(names, columns.text, _TEXT_NAMES, columns.or_usual, "text", place)
            (label,) = _find(names, label_names, _LABEL_NAMES, columns.or_usual, "label", place)
            if label in texts or len(texts) > (1 if task == "tag" else 2):
                most = "one text column" if task == "tag" else "one or two text columns"
                raise UserError(f"{place}: expected {most}, and another for the label")
        for index in (*texts, label):
            value = values[index]
            items = value if task == "tag" and isinstance(value, list) else [value]
            if not all(map(_is_plain, items)):
                raise UserError(f"{path}:{number}: {names[index]!r} must be a text or a number")
        if task == "tag":
            if isinstance(cell := values[label], str) and cell[:1] + cell[-1:] == "[]":
                raise UserError(f"{path}:{number}: has a printed list; save lists as JSON Lines")
            words, tags = (_items(values[index]) for index in (*texts, label))
            yield tagged(words, tags, path, number)
        else:
            if not (name := " ".join(_items(values[label]))):
                raise UserError(f"{path}:{number}: has no label in {names[label]!r}")
            yield Example("\t".join(" ".join(_items(values[i])) for i in texts), name, number)


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _items(value: object) -> list[str]:
    return [*map(str, value)] if isinstance(value, list) else str(value).split()


def _find(
    header: Sequence[str],
    given: Sequence[str],
    usual: Sequence[Sequence[str]],
    or_usual: bool,
    role: str,
    place: str,
) -> list[int]:
    """The places of the given names, or else of the one usual set that the header has."""
    folded = [name.strip().casefold() for name in header]
    choices = [given, *(usual if or_usual else ())] if given else usual
    wanted = [[name.strip().casefold() for name in names] for names in choices]
    if present := [names for names in wanted if {*names} <= {*folded}]:
        best = present[0] if given and present[0] is wanted[0] else max(present, key=len)
        if not given and (rival := next((x for x in present if {*x} - {*best}), None)):
            raise UserError(
                f"{place}: the {role} could be {' and '.join(best)} or {' and '.join(rival)}; "
                + ("rename one" if or_usual else f"choose with --{role}-column")
            )
        if twice := next((name for name in best if folded.count(name) > 1), None):
            raise UserError(f"{place}: two columns are called {twice!r}; rename one")
        return [*map(folded.index, best)]
    if len(header) == 1 and any(mark in header[0] for mark in ";,\t"):
        raise UserError(f"{place}: has one column; a .tsv is parted by tabs")
    missing = next(name for name in choices[0] if name.strip().casefold() not in folded)
    found = ", ".join(repr(name[:30]) for name in header[:8])
    mend = "rename it" if or_usual else f"name it with --{role}-column"
    raise UserError(
        f"{place}: has no column {missing!r}, only {found}; {mend}, or make a header row the first"
    )
