"""Plain text, one sentence a line. A line ends at LF only."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import IO

from ..errors import UserError

MAX_LINE_BYTES = 1 << 20


def decode_lines(stream: IO[bytes], name: object) -> Iterator[str]:
    """Yield the lines of a UTF-8 stream, without line ends and byte-order marks."""
    for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
        if len(raw) > MAX_LINE_BYTES:
            raise UserError(
                f"{name}:{number}: the line is longer than {MAX_LINE_BYTES:,} bytes; "
                "put one sentence on each line, ended by LF or CRLF"
            )
        try:
            # Per line, because files that were concatenated carry marks in the middle too.
            yield raw.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError as error:
            raise UserError(
                f"{name}:{number}: not UTF-8 (byte 0x{error.object[error.start]:02X}); "
                "save the file as UTF-8"
            ) from None


def read_lines(path: Path) -> Iterator[str]:
    with path.open("rb") as stream:
        yield from decode_lines(stream, path)


def read_parallel(source: Path, target: Path) -> Iterator[tuple[str, str]]:
    """Yield aligned pairs. Blank lines at the end of the files are no pairs."""
    blank_pairs = 0
    for left, right in zip_longest(read_lines(source), read_lines(target)):
        if not f"{left or ''}{right or ''}".strip():
            blank_pairs += 1
        elif left is None or right is None:
            counts = [sum(1 for _ in read_lines(path)) for path in (source, target)]
            raise UserError(
                f"{source} has {counts[0]:,} lines but {target} has {counts[1]:,}; "
                "the two sides must be aligned line by line"
            )
        else:
            yield from [("", "")] * blank_pairs
            blank_pairs = 0
            yield left, right
