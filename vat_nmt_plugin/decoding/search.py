"""What is asked of a decoder, and what it answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ..choices import BEAM, SEED

Pieces = Sequence[str]
Limit = Callable[[int], int]  # the most output pieces for a number of source pieces


@dataclass(frozen=True)
class Search:
    beam: int = BEAM
    sample_from: int | None = None  # sample among this many likeliest pieces; 0: among all
    seed: int = SEED


class Beam(NamedTuple):
    outputs: Sequence[Pieces]  # the best first
    scores: Sequence[float]  # the mean log-probability of each one's pieces and end symbol
    was_cut: bool  # the limit ended the search


class Decoder(Protocol):
    """Pieces in, pieces out."""

    settings: Search
    positions: int
    batch_pieces: int  # source pieces x beam

    def decode(
        self, batches: Sequence[Sequence[Pieces]], limit: Limit, prefix: Pieces
    ) -> Iterator[list[Beam]]:
        """Each batch has its longest source first. Every output begins with `prefix`."""

    def log_probabilities(self, pairs: Sequence[tuple[Pieces, Pieces]]) -> list[Sequence[float]]:
        """Of each target's pieces, given its source."""


def usual_output(source_pieces: int) -> int:
    return int(1.2 * source_pieces) + 10


def longest_output(source_pieces: int) -> int:
    return 3 * (source_pieces + 1) + 10
