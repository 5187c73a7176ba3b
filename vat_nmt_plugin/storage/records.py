"""Typed records, and the JSON files that hold them."""

from pathlib import Path
from typing import TypeVar

import msgspec

from ..errors import UserError
from .files import write_json


class Record(msgspec.Struct, forbid_unknown_fields=True):
    """A manifest, plan or result. A key that it does not declare is an error."""


T = TypeVar("T")


def parse_record(content: object, kind: type[T], origin: object) -> T:
    """Check plain values, as JSON or YAML gives them. `origin` names their file in a message."""
    try:
        return msgspec.convert(content, kind)
    except msgspec.ValidationError as error:
        raise UserError(f"{origin}: {error}") from None


def write_record(path: Path, record: Record) -> None:
    write_json(path, msgspec.to_builtins(record))
