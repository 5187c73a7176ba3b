"""Labelled text as people have it: CSV, TSV, JSON Lines, CoNLL and CoNLL-U."""

import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UserError, needs_extra
from .plain import read_lines
from .tsv import is_quoted

_TEXT_NAMES = (
    *(("text",), ("sentence",), ("tokens",)),
    *(("text1", "text2"), ("sentence1", "sentence2"), ("premise", "hypothesis")),
)
_LABEL_NAMES = (("label",), ("labels",), ("tags",))
_CONLL_HEADERS = ({"text", "token", "word", "form"}, {"label", "tag"})
_CONLLU_LABELS = ("upos", "xpos", "deprel")

Record = tuple[int, Sequence[str], Sequence[Any]]  # its line, the columns' names, their values


class Example(NamedTuple):
    text: str  # words between single spaces; a tab parts the two texts of a pair
    label: str  # for tagging, one tag a word, between spaces
    line: int


@dataclass(frozen=True)
class Columns:
    text: Sequence[str] = ()
    label: str | None = None
    or_usual: bool = False  # whether the usual names will do in a file that lacks these


def read_examples(path: Path, task: str, columns: Columns) -> Iterator[Example]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv"):
        return _by_name(_table(path, suffix), path, task, columns)
    if suffix in (".jsonl", ".ndjson"):
        return _by_name(_json_lines(path), path, task, columns)
    if task != "tag":
        raise UserError(f"{path}: --task classify reads .csv, .tsv and .jsonl files")
    return (_conllu if suffix == ".conllu" else _conll)(path, columns)


def _table(path: Path, suffix: str) -> Iterator[Record]:
    style: dict[str, Any] = {}
    if suffix == ".tsv":
        style = {"delimiter": "\t"} | ({} if is_quoted(path) else {"quoting": csv.QUOTE_NONE})
    reader = csv.reader((f"{line}\n" for line in read_lines(path)), strict=True, **style)
    header: list[str] = []
    start = 1
    try:
        for cells in reader:
            if not "".join(cells).strip():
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
        raise UserError(f"{path}:{start}: not valid {suffix[1:].upper()}: {error}") from None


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
            items = values[index] if isinstance(values[index], list) else [values[index]]
            if (task != "tag" and items is values[index]) or not all(map(_is_plain, items)):
                raise UserError(f"{path}:{number}: {names[index]!r} must be a text or a number")
        if task == "tag":
            words, tags = (_items(values[index]) for index in (*texts, label))
            yield _tagged(words, tags, path, number)
        else:
            if not (name := " ".join(_items(values[label]))):
                raise UserError(f"{path}:{number}: has no label in {names[label]!r}")
            yield Example("\t".join(" ".join(_items(values[i])) for i in texts), name, number)


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _items(value: Any) -> list[str]:
    return [*map(str, value)] if isinstance(value, list) else str(value).split()


def _find(
    header: Sequence[str],
    given: Sequence[str],
    usual: Sequence[Sequence[str]],
    or_usual: bool,
    role: str,
    place: str,
) -> list[int]:
    """The places of the first set of names that the header has whole."""
    folded = [name.strip().casefold() for name in header]
    choices = [given, *(usual if or_usual else ())] if given else usual
    for wanted in ([name.strip().casefold() for name in names] for names in choices):
        if all(name in folded for name in wanted):
            if twice := next((name for name in wanted if folded.count(name) > 1), None):
                raise UserError(f"{place}: two columns are called {twice!r}; rename one")
            return [*map(folded.index, wanted)]
    missing = next(name for name in choices[0] if name.strip().casefold() not in folded)
    found = ", ".join(repr(name[:30]) for name in header[:8])
    mend = "rename it" if or_usual else f"name it with --{role}-column"
    raise UserError(
        f"{place}: has no column {missing!r}, only {found}; {mend}, or add a header row"
    )


def _tagged(words: Sequence[str], tags: Sequence[str], path: Path, number: int) -> Example:
    if len(words) != len(tags) or not all(map(str.strip, tags)):
        count = sum(bool(tag.strip()) for tag in tags)
        raise UserError(f"{path}:{number}: has {len(words)} words but {count} tags")
    text, label = (" ".join("_".join(x.split()) or "_" for x in side) for side in (words, tags))
    return Example(text, label, number)


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """The numbered lines between blank ones."""
    groups = groupby(enumerate(read_lines(path), 1), key=lambda item: bool(item[1].strip()))
    return (list(lines) for has_text, lines in groups if has_text)


def _conll(path: Path, columns: Columns) -> Iterator[Example]:
    """A word on each line. Its tag is in the last column, unless numbers say otherwise."""
    given = [" ".join(columns.text) or "1", columns.label or "0"]
    if not all(map(str.isdecimal, given)):
        if not columns.or_usual:
            raise UserError(f"{path}: CoNLL columns have no names; give one number each, from 1")
        given = ["1", "0"]
    word, tag = (int(number) - 1 for number in given)
    width = 0
    for block in _blocks(path):
        words: list[str] = []
        tags = []
        lines = (" ".join(line.split()) for _, line in block)
        rows = csv.reader(lines, delimiter=" ", quoting=csv.QUOTE_NONE)
        for number, _ in block:
            try:
                cells = next(rows)
            except csv.Error as error:
                raise UserError(f"{path}:{number}: not valid CoNLL: {error}") from None
            ends = cells[0].casefold(), cells[-1].casefold()
            is_header = not width and all(map(set.__contains__, _CONLL_HEADERS, ends))
            is_comment = not words and cells[0] == "#" and "=" in cells[1:]
            if is_header or is_comment or ends[0] == "-docstart-":
                continue
            width = width or max(len(cells), 2, word + 1, tag + 1)
            if len(cells) != width:
                raise UserError(f"{path}:{number}: expected {width} columns, found {len(cells)}")
            words.append(cells[word])
            tags.append(cells[tag])
        if words:
            yield _tagged(words, tags, path, block[0][0])


def _conllu(path: Path, columns: Columns) -> Iterator[Example]:
    with needs_extra("label"):
        from conllu import parse_token_and_metadata
        from conllu.exceptions import ParseException
    field = (columns.label or "upos").lower()
    if field not in _CONLLU_LABELS:
        if not columns.or_usual:
            raise UserError(f"{path}: --label-column must be one of {', '.join(_CONLLU_LABELS)}")
        field = "upos"
    for block in _blocks(path):
        words, tags = [], []
        for number, line in (item for item in block if not item[1].startswith("#")):
            try:
                (token,) = parse_token_and_metadata(line)
            except ParseException as error:
                raise UserError(f"{path}:{number}: not valid CoNLL-U: {error}") from None
            if isinstance(token["id"], int):  # not a contraction's range, nor an elided word
                if token.get(field) in (None, "_"):
                    raise UserError(f"{path}:{number}: the word has no {field}")
                words.append(token["form"])
                tags.append(token[field])
        if words:
            yield _tagged(words, tags, path, block[0][0])
