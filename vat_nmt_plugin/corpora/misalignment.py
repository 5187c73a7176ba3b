"""Finding where the sides of a corpus have slipped against each other, or changed places."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ..text.languages import base_language
from .plain import Row
from .spool import Spool, sample_step

_FURTHEST_SLIP = 8  # lines
_LENGTH_FLOOR = 4  # characters added to each length, since very short lines vary most
_DOUBT, _SLIGHT_DOUBT = 0.25, 0.05  # what each line must earn before it speaks for a slip
_SLIP_EVIDENCE = 9.0
_LANGUAGE_SAMPLES = 1000
_SWAP_EVIDENCE = 15.0
_FEWEST_JUDGED = 500  # pairs, before a corpus can be said to match nowhere
_LEAST_CORRELATION = 0.1
_LONG_PAIRS, _LONG_SHARE = 100, 0.02


class Stretch(NamedTuple):
    start: int
    end: int  # the row after its last
    cause: str

    def is_serious(self, rows: int) -> bool:
        """A short run of bad pairs does a good corpus little harm."""
        size = self.end - self.start
        return size >= max(_LONG_PAIRS, _LONG_SHARE * rows) or 4 * size >= rows


def misaligned_stretches(rows: Spool, src: str, tgt: str) -> list[Stretch]:
    lengths = np.fromiter(map(len, chain.from_iterable(row[:2] for row in rows)), np.float32)
    if not len(lengths):
        return []
    pairs = lengths.reshape(-1, 2)  # [rows, sides]
    filled = np.flatnonzero(pairs.any(axis=1))  # rows that are blank on both sides say nothing
    sides = np.log(pairs[filled] + _LENGTH_FLOOR)
    stretches = list(_swaps(rows, src, tgt))
    for swap in stretches:  # turned back, so that they do not disturb the lengths' usual ratio
        first, last = np.searchsorted(filled, swap[:2])
        sides[first:last] = sides[first:last, ::-1].copy()
    source, target = sides.T
    for slip in _slips(source, target, src, tgt) or _unrelated(source, target):
        start, end = int(filled[slip.start]), int(filled[slip.end - 1]) + 1
        stretches.append(Stretch(start, end, slip.cause))
    return sorted(stretches)


def _slips(source: np.ndarray, target: np.ndarray, src: str, tgt: str) -> list[Stretch]:
    """Where each source's length fits a neighbouring target better than its own."""
    if len(source) < 4 * _FURTHEST_SLIP:
        return []
    target = target - np.mean(target - source)
    by_chance = float(np.mean(np.abs(source - np.roll(target, 2 * _FURTHEST_SLIP + 1)))) or 1.0

    def misfit(offset: int) -> np.ndarray:
        """About 1 for lines that have nothing to do with each other, and never much more."""
        return np.minimum(np.abs(source - np.roll(target, -offset)) / by_chance, 1.5)

    as_it_stands, found = misfit(0), []
    for offset in (*range(1, _FURTHEST_SLIP + 1), *range(-_FURTHEST_SLIP, 0)):
        late = tgt if offset > 0 else src
        cause = f"the {late} side runs {abs(offset)} line{'s' * (abs(offset) > 1)} late"
        gains = as_it_stands - misfit(offset)
        # Strong evidence says that there is a slip, and weaker evidence how far it reaches.
        for evidence, start, end in _best_runs(gains - _SLIGHT_DOUBT, _SLIP_EVIDENCE):
            if any(_best_runs(gains[start:end] - _DOUBT, _SLIP_EVIDENCE)):
                found.append((evidence, Stretch(start, end, cause)))

    # Where several offsets claim the same lines, the one with the most evidence is right.
    claimed, slips = np.zeros(len(source), bool), []
    for _, stretch in sorted(found, reverse=True):
        if claimed[stretch.start : stretch.end].mean() < 0.5:
            claimed[stretch.start : stretch.end] = True
            slips.append(stretch)
    return slips


def _unrelated(source: np.ndarray, target: np.ndarray) -> list[Stretch]:
    """As when one side was sorted or shuffled, or comes from another corpus."""
    if len(source) < _FEWEST_JUDGED or min(source.std(), target.std()) < 0.2:
        return []
    if np.corrcoef(source, target)[0, 1] >= _LEAST_CORRELATION:
        return []
    return [Stretch(0, len(source), "the lengths of the two sides have nothing in common")]


def _best_runs(gains: np.ndarray, least: float) -> Iterator[tuple[float, int, int]]:
    """The runs whose gains add up to `least` or more, each with that sum."""
    totals = np.concatenate([[0], np.cumsum(gains, dtype=np.float64)])
    start = 0
    while start < len(gains):
        ahead = totals[start:]
        rise = ahead - np.minimum.accumulate(ahead)
        reached = int(np.argmax(rise >= least))
        if not reached:
            return
        first = int(np.argmin(ahead[:reached]))
        fall = np.maximum.accumulate(ahead[reached:]) - ahead[reached:]
        over = int(np.argmax(fall >= 2 * least)) or len(fall)
        last = reached + int(np.argmax(ahead[reached : reached + over]))
        yield float(ahead[last] - ahead[first]), start + first, start + last
        start += last


def _swaps(rows: Spool, src: str, tgt: str) -> Iterator[Stretch]:
    """Where each side is in the language of the other."""
    if base_language(src) == base_language(tgt) or len(rows) < _SWAP_EVIDENCE:
        return
    step = sample_step(len(rows), _LANGUAGE_SAMPLES)
    votes = _swap_votes(islice(rows, 0, None, step), src, tgt)
    for _, first, last in _best_runs(votes, _SWAP_EVIDENCE):
        # Between two samples, the lines themselves say where it begins and ends.
        low, high = max(0, (first - 1) * step), (last - 1) * step
        before = _swap_votes(islice(rows, low, first * step + 1), src, tgt)
        after = _swap_votes(islice(rows, high, last * step), src, tgt)
        start = low + int(np.argmin(np.cumsum([0, *before])))
        end = high + int(np.argmax(np.cumsum([0, *after])))
        if not (votes[:first] < 0).any():
            start = 0
        if not (votes[last:] < 0).any() and after.sum() >= 0:
            end = len(rows)
        yield Stretch(start, end, f"the sides are swapped: the {src} side is in {tgt}")


def _swap_votes(rows: Iterable[Row], src: str, tgt: str) -> np.ndarray:
    """1 for a pair that looks swapped, -1 for one that does not, and 0 where it cannot be told."""
    from py3langid import classify  # loads its model, which takes most of a second

    @cache
    def side_of(language: str) -> int:
        return {base_language(src): -1, base_language(tgt): 1}.get(base_language(language), 0)

    votes = [
        side_of(classify(row[0][:300])[0]) - side_of(classify(row[1][:300])[0]) for row in rows
    ]
    return np.sign(votes)
