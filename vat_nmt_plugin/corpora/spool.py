"""Rows kept on disk, so that a corpus of any size and format is parsed once and read often."""

import marshal
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from ..text.batching import batched
from .plain import Row

_BATCH_ROWS = 4096


class Spool:
    def __init__(self, rows: Iterable[Row], scratch: Path) -> None:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        self._files: list[Path] = []
        self._count = 0
        for batch in batched(rows, _BATCH_ROWS):
            self._files.append(folder / str(len(self._files)))
            self._files[-1].write_bytes(marshal.dumps(batch))
            self._count += len(batch)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(marshal.loads(file.read_bytes()) for file in self._files)

    def delete(self) -> None:
        for file in self._files:
            file.unlink()


def sample_step(count: int, most: int) -> int:
    """Every so many rows of `count` make a sample of at most `most`."""
    return max(1, -(-count // most))


def evenly_spaced(spools: list[Spool], most: int) -> Iterator[Row]:
    return islice(chain(*spools), 0, None, sample_step(sum(map(len, spools)), most))
