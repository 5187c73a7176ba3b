"""Plain or gzipped text, one sentence a line. A line ends at LF only."""

import gzip
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from itertools import zip_longest
from pathlib import Path
from typing import IO

from ..errors import UserError

MAX_LINE_BYTES = 1 << 20
_MAX_DOCUMENT_LINE_BYTES = 256 << 20
MAX_EXPANSION = 200  # text compresses about 3 times
_FREE_BYTES = 64 << 20
_GZIP_START = b"\x1f"

Row = tuple[str, ...]  # a source, then one or more references


def format_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def expansion_limit(packed: Path) -> int:
    return max(_FREE_BYTES, MAX_EXPANSION * packed.stat().st_size)


def too_large(packed: object) -> UserError:
    return UserError(
        f"{packed}: expands to over {MAX_EXPANSION} times its size, which no corpus does; "
        "unpack it yourself if you trust it"
    )


def decode_lines(stream: IO[bytes], name: object, longest: int = MAX_LINE_BYTES) -> Iterator[str]:
    """Yield the lines of a UTF-8 stream, without line ends and byte-order marks."""
    for number, raw in enumerate(iter(partial(stream.readline, longest + 1), b""), 1):
        if len(raw) > longest:
            raise UserError(
                f"{name}:{number}: the line is longer than {longest:,} bytes; "
                "put one sentence on each line, ended by LF or CRLF"
            )
        if 0 in raw:
            raise UserError(
                f"{name}:{number}: has a NUL byte, so it is UTF-16 or no text; "
                "save the file as UTF-8"
            )
        if number == 1 and not raw.endswith(b"\n") and b"\r" in raw.rstrip(b"\r"):
            raise UserError(
                f"{name}:1: its lines end with CR alone; save the file with LF or CRLF line ends"
            )
        try:
            # Per line, because files that were concatenated carry marks in the middle too.
            yield raw.decode().removeprefix("\ufeff").rstrip("\r\n")
        except UnicodeDecodeError as error:
            raise UserError(
                f"{name}:{number}: not UTF-8 (byte 0x{error.object[error.start]:02X}); "
                "save the file as UTF-8"
            ) from None


class _Unpacked(gzip.GzipFile):
    """Stops a file that expands beyond reason."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.most = expansion_limit(path)

    def readinto(self, buffer: bytearray) -> int:  # type: ignore[override]
        size = super().readinto(buffer)
        if self.tell() > self.most:
            raise too_large(self.name)
        return size


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The content of a plain file, or of one whose name ends in .gz."""
    if path.suffix.lower() != ".gz":
        with path.open("rb") as stream:
            yield stream
        return
    try:
        with BufferedReader(_Unpacked(path)) as unpacked:  # type: ignore[type-var]
            yield unpacked
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path}: not a whole gzip file ({error})") from None


def read_lines(path: Path, longest: int = MAX_LINE_BYTES) -> Iterator[str]:
    with open_bytes(path) as stream:
        yield from decode_lines(stream, path, longest)


def stream_lines(stream: BufferedReader, name: object) -> Iterator[str]:
    """The lines of a plain or gzipped stream, each as soon as it is whole."""
    # One byte decides, so that a short first line never waits. No text starts with this one.
    if stream.peek(1)[:1] != _GZIP_START:
        yield from decode_lines(stream, name)
        return
    try:
        with gzip.open(stream) as unpacked:
            yield from decode_lines(unpacked, name)  # type: ignore[arg-type]
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{name}: not a whole gzip file ({error})") from None


def read_text(path: Path) -> str:
    """A whole JSON or XML file, which may well be one long line."""
    return "\n".join(read_lines(path, _MAX_DOCUMENT_LINE_BYTES))


def write_lines(path: Path, lines: Iterable[str]) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        for count, line in enumerate(lines, 1):  # noqa: B007
            stream.write(f"{line}\n")
    return count


def read_parallel(*paths: Path) -> Iterator[Row]:
    """Yield aligned rows. Blank lines at the end of the files are no rows."""
    blank_rows = 0
    for row in zip_longest(*map(read_lines, paths)):
        first = row[0]
        if (not first or first.isspace()) and not "".join(filter(None, row)).strip():
            blank_rows += 1
        elif None in row:
            raise _unequal(paths, row.index(None))
        else:
            if blank_rows:
                yield from [("",) * len(paths)] * blank_rows
                blank_rows = 0
            yield row


def _unequal(paths: Sequence[Path], ended: int) -> UserError:
    counts = [sum(1 for _ in read_lines(path)) for path in paths]
    other = ended or counts.index(max(counts))
    return UserError(
        f"{paths[0]} has {counts[0]:,} lines but {paths[other]} has {counts[other]:,}; "
        "the two sides must be aligned line by line"
    )
