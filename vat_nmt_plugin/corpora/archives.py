"""Taking files out of tar and zip archives that came from anywhere."""

import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from ..errors import UserError
from .plain import expansion_limit, too_large

_SUFFIXES = (".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".zip")
_DAMAGE = (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError)
_ZIP_DAMAGE = (zipfile.BadZipFile, RuntimeError)  # the latter: a password, or an unknown method


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def is_web_page(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(512).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def unpack(archive: Path, folder: Path, wanted: Callable[[str], bool]) -> list[Path]:
    """Write the regular files whose own names are `wanted` under `folder`, and list them."""
    if is_web_page(archive):
        raise UserError(f"{archive}: is a saved web page, not an archive; download it again")
    kind = "zip" if archive.suffix.lower() == ".zip" else "tar"
    written, size, most = [], 0, expansion_limit(archive)
    try:
        for member in _zip_members(archive) if kind == "zip" else _tar_members(archive):
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts:
                raise UserError(f"{archive}: refused, {member.name!r} leaves the folder")
            size += member.size + tarfile.BLOCKSIZE
            if size > most:
                raise too_large(archive)
            # Links are never made, so nothing can be written through one.
            if member.is_file and wanted(name.name) and not name.name.startswith("._"):
                written.append(_copied(member, folder / name))
    except (*_DAMAGE, *_ZIP_DAMAGE) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise UserError(f"{archive}: not a whole {kind} archive ({cause}); get it again") from None
    return written


class _Member(NamedTuple):
    name: str
    size: int
    is_file: bool
    open: Callable[[], IO[bytes] | None]


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as tar:
        for entry in tar:
            yield _Member(entry.name, entry.size, entry.isfile(), partial(tar.extractfile, entry))
        while tar.fileobj.read(1 << 20):  # gzip's checksum comes after the last member
            if tar.fileobj.tell() > expansion_limit(archive):
                raise too_large(archive)


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as packed:
        for entry in packed.infolist():
            is_file = not entry.is_dir()
            yield _Member(entry.filename, entry.file_size, is_file, partial(packed.open, entry))


def _copied(member: _Member, path: Path) -> Path:
    content = member.open()
    assert content is not None  # as it is for any regular file
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, path.open("wb") as copy:
        shutil.copyfileobj(content, copy, 1 << 20)
    return path
