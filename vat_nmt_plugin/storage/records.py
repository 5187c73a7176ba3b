"""Typed records, and the JSON files that hold them."""

from pathlib import Path
from typing import TypeVar

import msgspec

from ..errors import UserError
from .files import json_text, write_text


class Record(msgspec.Struct, forbid_unknown_fields=True):
    """A manifest, plan or result. A key that it does not declare is an error."""


T = TypeVar("T")


def parse_record(content: object, kind: type[T], origin: object) -> T:
    """Check plain values, as JSON or YAML gives them. `origin` names their file in a message."""
    try:
        return msgspec.convert(content, kind, dec_hook=_converted)
    except msgspec.ValidationError as error:
        raise UserError(f"{origin}: {error}") from None


def _converted(kind: type, value: str) -> object:
    """For the types that msgspec does not know: a path, and `object` for any value."""
    return Path(value) if kind is Path else value


def write_record(path: Path, record: Record) -> None:
    write_text(path, as_json(record))


def as_json(content: object) -> str:
    """Records and paths may be anywhere in it."""
    return json_text(msgspec.to_builtins(content, enc_hook=str))
