"""Outputs that appear whole or not at all."""

import errno
import glob
import hashlib
import json
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import UserError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a free name beside `path`, for a file or folder; move it there if all goes well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with naming(path):
            yield draft
            draft.replace(path)
    finally:
        _remove(draft)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write does not say which file it was for, or names one that will be gone."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = str(path)
        raise


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def discard_drafts(folder: Path, pattern: str) -> None:
    """Remove what killed commands left for these names. No other command may be writing them."""
    for draft in folder.glob(f".{pattern}.????????.partial"):
        _remove(draft)


def stored_lines(path: Path) -> Iterator[str]:
    """The lines of a file that this package wrote, whatever characters they hold."""
    with path.open(encoding="utf-8", newline="\n") as stream:
        for line in stream:
            yield line.rstrip("\r\n")  # version control may have changed the line ends


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_bytes(text.encode())


def copy_file(source: Path, path: Path) -> None:
    with atomic(path) as draft:
        shutil.copyfile(source, draft)


def write_json(path: Path, content: object) -> None:
    write_text(path, json_text(content))


def json_text(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A temporary folder on the output's own disk: /tmp is often too small for a corpus.

    While it lasts, a second command for `path` is refused.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    for lock in path.parent.glob(f".{glob.escape(path.name)}.????????.partial/.lock"):
        with exclusive(lock.parent, path):
            pass
    discard_drafts(path.parent, glob.escape(path.name))
    with (
        naming(path),
        tempfile.TemporaryDirectory(".partial", f".{path.name}.", path.parent) as scratch,
        exclusive(Path(scratch)),
    ):
        yield Path(scratch)


def sha256(*paths: Path) -> str:
    return hash_files("sha256", *paths)


def hash_files(algorithm: str, *paths: Path) -> str:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    for path in paths:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


@contextmanager
def exclusive(folder: Path, shown: Path | None = None) -> Iterator[None]:
    """Refuse a second command on the folder. The lock goes with the process, however that ends."""
    from filelock import FileLock, Timeout  # takes a tenth of a second

    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"{shown or folder}: another command is working in this folder") from None
    try:
        yield
    finally:
        lock.release()
