"""Lists that give each word its misspellings or its neighbours."""

import json
import re
from pathlib import Path

from ..errors import UserError
from .plain import read_lines, read_text

_AFTER_WORD = re.compile(r"->|=>|→|(?<=\w)(?::\s|[,;](?=\s*\w))")
_BETWEEN_VARIANTS = re.compile(r"[,;]")
_WORD_COLUMNS = ("standard", "word", "correct")
_VARIANT_COLUMNS = ("variant", "variants", "misspelling", "error")


def read_word_lists(path: Path) -> dict[str, list[str]]:
    """A JSON object of lists, or lines of a word and then its variants. Keys are lower-cased."""
    if path.is_dir() and len(inside := sorted(path.glob("*.json"))) == 1:
        path = inside[0]
    if path.name.lower().removesuffix(".gz").endswith(".json"):
        rows = _json_rows(path)
    else:
        rows = _text_rows(path)
    lists: dict[str, list[str]] = {}
    for word, *variants in filter(None, rows):
        if variants:
            lists.setdefault(word.lower(), []).extend(variants)
    if not lists:
        raise UserError(f"{path}: no word has variants; expected a word and its variants per line")
    return lists


def _text_rows(path: Path) -> list[list[str]]:
    lines = (line.strip() for line in read_lines(path))
    rows = [_cells(line) for line in lines if line and not re.match(r"#(\s|$)", line)]
    header = [name.casefold() for name in rows[0]] if rows else []
    words = [column for column, name in enumerate(header) if name in _WORD_COLUMNS]
    variants = [column for column, name in enumerate(header) if name in _VARIANT_COLUMNS]
    if not (words and variants):
        return [list(filter(None, row)) for row in rows]
    # Under a header, other columns hold such things as counts.
    columns = words[0], variants[0]
    named = ([row[column] for column in columns] for row in rows[1:] if len(row) > max(columns))
    return [row for row in named if all(row)]


def _cells(line: str) -> list[str]:
    """Spaces part the words only where nothing else does, so that a phrase stays whole."""
    if "\t" in line:
        cells = line.split("\t")
    elif found := _AFTER_WORD.search(line):
        cells = [line[: found.start()], *_BETWEEN_VARIANTS.split(line[found.end() :])]
    else:
        cells = line.split()
    return [" ".join(cell.strip(' "').split()) for cell in cells]


def _json_rows(path: Path) -> list[list[str]]:
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    if not isinstance(content, dict):
        raise UserError(f"{path}: expected an object that maps each word to a list of words")
    for word, variants in content.items():
        if not isinstance(variants, list) or not all(isinstance(x, str) for x in variants):
            raise UserError(f"{path}: {word!r} must map to a list of words")
    return [
        [word, *(" ".join(x.split()) for x in variants if x.strip())]
        for word, variants in content.items()
    ]
