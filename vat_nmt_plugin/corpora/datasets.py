"""Pairs as Hugging Face's datasets keep them: JSON Lines and Parquet."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UserError
from .columns import named_columns, unclear
from .plain import Row, open_bytes, read_lines, read_text
from .reading import Reading, one_line

_NESTED = "translation"
_BATCH_ROWS = 4096

Numbered = tuple[int, object]  # a record, after the number of its line or row


def read_json(path: Path, reading: Reading) -> Iterator[Row]:
    return _record_rows(json_records(path), path, reading)


def read_parquet(path: Path, reading: Reading) -> Iterator[Row]:
    import pyarrow.parquet  # takes a third of a second

    try:
        with pyarrow.parquet.ParquetFile(path) as table:
            batches = table.iter_batches(_BATCH_ROWS)
            records = (record for batch in batches for record in batch.to_pylist())
            yield from _record_rows(enumerate(records, 1), path, reading)
    except pyarrow.ArrowException as error:
        raise UserError(f"{path}: not a whole Parquet file ({error})") from None


def json_records(path: Path) -> Iterator[Numbered]:
    """One on each line, or all in one list."""
    with open_bytes(path) as stream:
        is_list = stream.read(4096).decode("utf-8-sig", "ignore").lstrip().startswith("[")
    number = 1
    try:
        if is_list:
            yield from enumerate(json.loads(read_text(path)), 1)
            return
        for number, line in enumerate(read_lines(path), 1):
            if line.strip():
                yield number, json.loads(line)
    except json.JSONDecodeError as error:
        line_number = number + error.lineno - 1
        raise UserError(f"{path}:{line_number}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise UserError(f"{path}:{number}: not valid JSON: it is nested too deeply") from None


def _record_rows(records: Iterable[Numbered], path: Path, reading: Reading) -> Iterator[Row]:
    wanted: dict[tuple[str, ...], list[str]] = {}  # by the keys that a record has
    for reading.line, record in records:
        fields = _fields(record, f"{path}:{reading.line}")
        keys = tuple(fields)
        if keys not in wanted:
            wanted[keys] = [keys[column] for column in named_columns(keys, path, reading)]
        texts = [fields[key] for key in wanted[keys]]
        if not texts or None in texts:
            reading.skipped["untranslated"] += 1
            continue
        if any(isinstance(text, dict | list) for text in texts):
            raise UserError(f"{path}:{reading.line}: {' and '.join(wanted[keys])} must be text")
        # Half of a surrogate pair is valid JSON, and no character.
        yield tuple(one_line(str(text).encode(errors="ignore").decode()) for text in texts)
    if wanted and not any(wanted.values()):
        raise unclear(f"{path}: no record names both languages", next(iter(wanted)), reading)


def _fields(record: object, place: str) -> dict[str, object]:
    if not isinstance(record, dict):
        raise UserError(f"{place}: expected an object with a text for each language")
    nested = record.get(_NESTED)
    return nested if isinstance(nested, dict) else record
