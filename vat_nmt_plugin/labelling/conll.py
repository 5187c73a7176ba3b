"""Tagged text with a word on each line: CoNLL and CoNLL-U."""

import csv
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ..corpora.plain import read_lines
from ..errors import UserError, needs_extra
from .examples import Columns, Example, tagged

_HEADERS = (
    {"text", "token", "tokens", "word", "words", "form"},
    {"label", "labels", "tag", "tags", "ner", "ner_tags", "pos", "upos", "chunk"},
)
_CONLLU_LABELS = ("upos", "xpos", "deprel")


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """The numbered lines between blank ones."""
    groups = groupby(enumerate(read_lines(path), 1), key=lambda item: bool(item[1].strip()))
    for block in (list(lines) for has_text, lines in groups if has_text):
        for number in (number for number, line in block if "\r" in line):
            raise UserError(f"{path}:{number}: has a CR inside; end the lines by LF or CRLF")
        yield block


def read_conll(path: Path, columns: Columns) -> Iterator[Example]:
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
            is_header = not width and all(map(set.__contains__, _HEADERS, ends))
            is_comment = not words and cells[0] == "#" and "=" in "".join(cells[1:])
            if is_header or is_comment or ends[0] == "-docstart-":
                continue
            width = width or max(len(cells), 2, word + 1, tag + 1)
            if len(cells) != width:
                raise UserError(f"{path}:{number}: expected {width} columns, found {len(cells)}")
            words.append(cells[word])
            tags.append(cells[tag])
        if not columns.text and width > 2 and words[:3] == ["1", "2", "3"]:
            raise UserError(
                f"{path}:{block[0][0]}: the first column counts the words; give --text-column 2 "
                "and --label-column, or end the name of a CoNLL-U file in .conllu"
            )
        if words:
            yield tagged(words, tags, path, block[0][0])


def read_conllu(path: Path, columns: Columns) -> Iterator[Example]:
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
            yield tagged(words, tags, path, block[0][0])
