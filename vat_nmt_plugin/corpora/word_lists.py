"""Lists that give each word its misspellings or its neighbours."""

import json
import re
from pathlib import Path

from ..errors import UserError
from .plain import read_text


def read_word_lists(path: Path) -> dict[str, list[str]]:
    """A JSON object of lists, or lines of a word and then its variants. Keys are lower-cased."""
    if path.is_dir() and len(inside := sorted(path.glob("*.json"))) == 1:
        path = inside[0]
    if path.name.lower().removesuffix(".gz").endswith(".json"):
        rows = _json_rows(path)
    else:
        rows = [re.findall(r'[^\s,;"]+', line) for line in read_text(path).splitlines()]
    lists: dict[str, list[str]] = {}
    for word, *variants in filter(None, rows):
        if variants:
            lists.setdefault(word.lower(), []).extend(variants)
    if not lists:
        raise UserError(f"{path}: no word has variants; expected a word and its variants per line")
    return lists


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
