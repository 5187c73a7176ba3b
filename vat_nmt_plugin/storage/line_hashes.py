"""Sets of lines, kept as 64-bit hashes that are the same on every machine."""

from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

import numpy as np

from ..text.unicode_form import canonical, folded
from .files import atomic

_HASH = np.dtype("<u8")


def hash_lines(lines: Iterable[str]) -> np.ndarray:
    """Letter case, spacing and Unicode form make no difference."""
    digests = bytearray()
    for line in lines:
        digests += blake2b(folded(canonical(line)).encode(), digest_size=_HASH.itemsize).digest()
    return np.frombuffer(digests, _HASH)


def write_hashes(path: Path, lines: Iterable[str]) -> None:
    with atomic(path) as draft:
        draft.write_bytes(np.unique(hash_lines(filter(str.strip, lines))).tobytes())


def read_hashes(path: Path) -> np.ndarray:
    return np.fromfile(path, _HASH)
