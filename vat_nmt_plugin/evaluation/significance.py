"""Intervals by the paired bootstrap, and tests by approximate randomisation.

Scores travel as arrays of [1 + resamples], the observed value first. Any function of them, such as
a ratio or a mean over conditions, then has its interval and its test without further work.
"""

from collections.abc import Sequence

import numpy as np

from .results import Gap

LEVEL = 0.05
_TIE = 1e-9
_ROWS_AT_ONCE = 64


class Resampler:
    """The same draws serve every system and every noise on one test set."""

    def __init__(self, segments: int, resamples: int, seed: int) -> None:
        rng = np.random.default_rng(abs(seed))
        self._counts = np.ones((1 + resamples, segments), np.uint8)
        for row in self._counts[1:]:
            row[:] = np.bincount(rng.integers(segments, size=segments), minlength=segments)
        self._swaps = rng.integers(2, size=self._counts.shape, dtype=np.uint8)
        self._swaps[0] = 0

    def bootstrap(self, statistics: np.ndarray) -> np.ndarray:
        return _weighted_sums(self._counts, statistics.astype(float))

    def shuffle(self, ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both systems' sums, after they exchange a random half of their segments."""
        ours, theirs = ours.astype(float), theirs.astype(float)
        moved = _weighted_sums(self._swaps, theirs - ours)
        return ours.sum(0) + moved, theirs.sum(0) - moved


def _weighted_sums(weights: np.ndarray, statistics: np.ndarray) -> np.ndarray:
    starts = range(0, len(weights), _ROWS_AT_ONCE)
    return np.concatenate([weights[row : row + _ROWS_AT_ONCE] @ statistics for row in starts])


def interval(bootstrapped: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(bootstrapped[1:], (LEVEL / 2, 1 - LEVEL / 2))
    return float(low), float(high)


def p_value(shuffled_differences: np.ndarray) -> float:
    """Two-sided. Ties count against significance, so a system against itself gets 1."""
    sizes = np.abs(shuffled_differences)
    return float(np.mean(sizes >= sizes[0] - _TIE))


def bootstrap_p_value(differences: np.ndarray) -> float:
    """The level at which the interval would just touch 0."""
    beyond = min(np.sum(differences[1:] <= _TIE), np.sum(differences[1:] >= -_TIE))
    return min(1.0, float(2 * (1 + beyond) / len(differences)))


def enough_resamples(tests: int) -> int:
    """With fewer, no p-value could stay below the level after Holm's correction."""
    return round(2 * tests / LEVEL)


def seed_p_value(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """Welch's test over training seeds; 0 where they show no spread to judge by."""
    if min(len(ours), len(theirs)) < 2 or np.ptp(ours) + np.ptp(theirs) < _TIE:
        return 0.0
    from scipy.stats import ttest_ind_from_stats  # takes most of a second

    summaries = [value for x in (ours, theirs) for value in (np.mean(x), np.std(x, ddof=1), len(x))]
    return float(ttest_ind_from_stats(*summaries, equal_var=False).pvalue)


def verdict(versus: Gap | None) -> int:
    """1 or -1 for a difference beyond chance that shows in the first decimal, or else 0."""
    if not versus or versus.corrected_p >= LEVEL:
        return 0
    return int(np.sign(round(versus.score, 1)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them stays at the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
