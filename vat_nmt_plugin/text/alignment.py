"""Which words of a translation come from which words of its source.

A model shows this itself: leave a source word out, and its translation becomes unlikely.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

Span = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNIT = regex.compile(rf"[\w--[{_UNSPACED}]]+|(?=\S)\X", regex.V1)
# A word that no source word explains goes with the words at its own place in the sentence.
_PLACE_WEIGHT, _PLACE_WIDTH = 0.3, 0.12


def units_of(text: str) -> list[Span]:
    """Words, punctuation marks, and the single characters of scripts without spaces."""
    return [found.span() for found in _UNIT.finditer(text)]


def without_each_unit(source: str) -> list[str]:
    """The source itself, and then once without each of its units."""
    return [source, *(source[:start] + source[end:] for start, end in units_of(source))]


@dataclass(frozen=True)
class Alignment:
    source: list[Span]
    target: list[Span]
    shares: np.ndarray  # [source units, target units]; each column sums to 1

    @classmethod
    def of(cls, source: str, target: str, log_probabilities: np.ndarray | None) -> "Alignment":
        """From those of the target's units under `without_each_unit`, or else by place alone."""
        units = units_of(source), units_of(target)
        places = [(np.arange(len(side)) + 0.5) / max(len(side), 1) for side in units]
        distances = places[0][:, None] - places[1][None, :]
        evidence = _PLACE_WEIGHT * np.exp(-np.abs(distances) / _PLACE_WIDTH)
        if log_probabilities is not None:
            evidence += (log_probabilities[0] - log_probabilities[1:]).clip(min=0)
        evidence = evidence**2
        return cls(*units, evidence / evidence.sum(0))

    def leaning(self, start: int, end: int) -> np.ndarray:
        """For each target unit, above 0 if it comes mostly from these characters of the source."""
        inside = [first < end and last > start for first, last in self.source]
        return self.shares[np.array(inside, bool)].sum(0) - 0.5


def best_range(leaning: np.ndarray, free: Sequence[Span]) -> Span | None:
    """The run of units with the highest sum, within one of the `free` runs."""
    best, highest = None, -np.inf
    for first, last in free:
        start, total = first, 0.0
        for unit in range(first, last):
            if total <= 0:
                start, total = unit, 0.0
            total += leaning[unit]
            if total > highest:
                best, highest = (start, unit + 1), total
    return best


def best_border(leaning: np.ndarray, first: int, last: int) -> int:
    """The border that has most of the leaning units before it, and fewest of the others."""
    return first + int(np.argmax(np.concatenate([[0.0], leaning[first:last].cumsum()])))
