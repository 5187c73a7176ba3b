"""Long streams of lines or rows, a list at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Line = TypeVar("Line")


def batched(lines: Iterable[Line], size: int) -> Iterator[list[Line]]:
    """As `itertools.batched` does from Python 3.12 on."""
    remaining = iter(lines)
    while batch := list(islice(remaining, size)):
        yield batch
