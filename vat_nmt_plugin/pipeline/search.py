"""What is asked of a decoder, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

BACKTRANSLATION_METHODS = ("beam", "sampling", "topk", "noised-beam")
CHOICE_SETS = ("clean", "both")  # the development text that a run's model is chosen on
EXPORT_FORMATS = ("fairseq", "ctranslate2")
QUANTIZATIONS = ("float32", "int8")


@dataclass(frozen=True)
class Search:
    beam: int = 5
    sample_from: int | None = None  # sample among this many likeliest pieces; 0: among all
    seed: int = 1


Pieces = Sequence[str]
Limit = Callable[[int], int]  # the most output pieces for a number of source pieces
Found = tuple[list[str], bool]  # the best output, and whether the limit ended the search


def usual_output(source_pieces: int) -> int:
    return int(1.2 * source_pieces) + 10


def longest_output(source_pieces: int) -> int:
    return 3 * (source_pieces + 1) + 10
