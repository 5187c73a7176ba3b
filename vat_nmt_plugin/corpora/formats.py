"""The formats that hold both sides in one file, and the reader of each."""

from collections.abc import Callable, Iterator
from pathlib import Path

from .datasets import read_json, read_parquet
from .gettext_po import read_po
from .markup import read_wmt_xml
from .memories import read_tmx, read_xliff
from .plain import Row, open_bytes
from .reading import Reading
from .tables import read_csv, read_tsv, read_xlsx


def _read_xml(path: Path, reading: Reading) -> Iterator[Row]:
    with open_bytes(path) as stream:
        start = stream.read(4096).replace(b"\0", b"")  # as ASCII, even if it is UTF-16
    if b"<tmx" in start:
        return read_tmx(path, reading)
    return read_xliff(path, reading) if b"<xliff" in start else read_wmt_xml(path, reading)


READERS: dict[str, Callable[[Path, Reading], Iterator[Row]]] = {
    ".tmx": read_tmx,
    ".xlf": read_xliff,
    ".xliff": read_xliff,
    ".sdlxliff": read_xliff,
    ".mqxliff": read_xliff,
    ".po": read_po,
    ".tsv": read_tsv,
    ".csv": read_csv,
    ".xlsx": read_xlsx,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".json": read_json,
    ".parquet": read_parquet,
    ".xml": _read_xml,
}
