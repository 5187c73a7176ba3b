"""Outputs that appear whole or not at all."""

import hashlib
import json
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import UserError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a free name beside `path`, for a file or folder; move it there if all goes well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_bytes(text.encode())


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A temporary folder on the output's own disk: /tmp is often too small for a corpus."""
    nearest = next(parent for parent in path.resolve().parents if parent.is_dir())
    with tempfile.TemporaryDirectory(".partial", f".{path.name}.", nearest) as scratch:
        yield Path(scratch)


def sha256(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Refuse a second command on the folder. The lock goes with the process, however that ends."""
    from filelock import FileLock, Timeout  # takes a tenth of a second

    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"{folder}: another command is working in this folder") from None
    try:
        yield
    finally:
        lock.release()


def require_own(path: Path, first_key: str) -> None:
    """Refuse to replace a JSON file of this name that something else wrote."""
    if path.exists() and f'"{first_key}"'.encode() not in path.read_bytes()[:100]:
        raise UserError(f"{path}: was not written by this command; choose another --out")
