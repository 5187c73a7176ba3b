"""Taking files out of tar archives that came from anywhere."""

import gzip
import lzma
import shutil
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from ..errors import UserError
from .plain import expansion_limit, too_large

_SUFFIXES = (".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def is_web_page(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(512).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def unpack(archive: Path, folder: Path, wanted: Callable[[str], bool]) -> list[Path]:
    """Write the regular files whose own names are `wanted` under `folder`, and list them."""
    if is_web_page(archive):
        raise UserError(f"{archive}: is a saved web page, not an archive; download it again")
    written, size, most = [], 0, expansion_limit(archive)
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts:
                    raise UserError(f"{archive}: refused, {member.name!r} leaves the folder")
                if (size := size + member.size + tarfile.BLOCKSIZE) > most:
                    raise too_large(archive)
                # Links are never made, so nothing can be written through one.
                if member.isfile() and wanted(name.name) and not name.name.startswith("._"):
                    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as copy:
                        shutil.copyfileobj(tar.extractfile(member), copy, 1 << 20)  # type: ignore[arg-type]
                    written.append(path)
            while tar.fileobj.read(1 << 20):  # gzip's checksum comes after the last member
                if tar.fileobj.tell() > most:
                    raise too_large(archive)
    except _DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise UserError(f"{archive}: not a whole tar archive ({cause}); get it again") from None
    return written
