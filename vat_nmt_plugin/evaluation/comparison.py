"""From systems' outputs to every figure of the report."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from .conditions import CLEAN, Condition
from .significance import Resampler, bootstrap_p_value, holm, interval, p_value, seed_p_value

Outputs = Mapping[str, Sequence[Sequence[str]]]  # by condition: each training seed's lines
Scores = Callable[[str, str], np.ndarray]  # (metric, condition) -> [seeds, 1 + resamples]
Measure = Callable[[Scores], np.ndarray]


class Comparison(ABC):
    metrics: Sequence[str]  # the first is the one that headlines and shares are about
    sentence_metric: str  # by which examples are picked

    def __init__(
        self,
        conditions: Sequence[Condition],
        outputs: Mapping[str, Outputs],
        *,
        baseline: str,
        resamples: int,
        seed: int,
    ) -> None:
        self.conditions = {condition.name: condition for condition in conditions}
        self.outputs, self.baseline = outputs, baseline
        self._resampler = cache(lambda segments: Resampler(segments, resamples, seed))
        self._scorer, self.statistics = cache(self._new_scorer), cache(self._statistics)
        self._bootstrapped, self._shuffled = cache(self._bootstrap), cache(self._shuffle)

    def scorer(self, metric: str, condition: str) -> Any:
        return self._scorer(metric, self.conditions[condition].root.name)

    def results(self, system: str) -> dict[str, Any]:
        rows = {
            name: self._row(system, name)
            for name in self.conditions
            if name in self.outputs[system]
        }
        for metric in (*self.metrics, "robust"):
            tests = [r[metric]["versus"] for r in rows.values() if "versus" in r.get(metric, ())]
            for test, adjusted in zip(tests, holm([test["p"] for test in tests]), strict=True):
                test["p_holm"] = adjusted
        return {"conditions": rows, "overall": self._overall(system)}

    def _row(self, system: str, name: str) -> dict[str, Any]:
        condition = self.conditions[name]
        row: dict[str, Any] = {
            metric: self._estimate(system, partial(_mean_score, metric, [name]), [name])
            for metric in self.metrics
        }
        if condition.base and (base := condition.base.name) in self.outputs[system]:
            row |= self._robust(system, [name], base)
        return row

    def _overall(self, system: str) -> dict[str, Any]:
        """Means over the synthetic noises that changed something, and that all systems faced."""
        shared = set.intersection(*map(set, self.outputs.values()))
        noisy = (c for c in self.conditions.values() if c.noise and c.name in shared)
        if not (names := [c.name for c in noisy if c.noise["changes"]["changed_words"]]):
            return {}
        main = self.metrics[0]
        overall = {main: self._estimate(system, partial(_mean_score, main, names), names)}
        return overall | self._robust(system, names, CLEAN)

    def _robust(self, system: str, names: list[str], base: str) -> dict[str, Any]:
        main = self.metrics[0]

        def has_a_share(name: str) -> bool:
            return base in self.outputs[name] and all(self._bootstrapped(name, main, base)[:, 0])

        if not has_a_share(system):
            return {}
        estimate = self._estimate(
            system, partial(_kept_share, main, names, base), [*names, base], ratio=True
        )
        if not has_a_share(self.baseline):
            estimate.pop("versus", None)
        return {"robust": estimate}

    def _estimate(
        self, system: str, measure: Measure, needs: list[str], ratio: bool = False
    ) -> dict[str, Any]:
        ours = measure(partial(self._bootstrapped, system))
        estimate = _with_interval(ours.mean(0))
        if len(ours) > 1:
            estimate |= {"seeds": ours[:, 0].tolist(), "sd": float(ours[:, 0].std(ddof=1))}
        if system == self.baseline or not set(needs) <= self.outputs[self.baseline].keys():
            return estimate
        theirs = measure(partial(self._bootstrapped, self.baseline))
        first, second = (
            measure(lambda *key, side=side: self._shuffled(system, *key)[side]).mean(0)
            for side in (0, 1)
        )
        # A difference must survive both another test set and other training seeds.
        p = max(p_value(first - second), seed_p_value(ours[:, 0].tolist(), theirs[:, 0].tolist()))
        differences = ours.mean(0) - theirs.mean(0)
        if ratio:  # systems of unlike quality can keep the same share, yet are not exchangeable
            p = max(p, bootstrap_p_value(differences))
        return estimate | {"versus": _with_interval(differences) | {"p": p}}

    @abstractmethod
    def _new_scorer(self, metric: str, root: str) -> Any:
        """Against the references of the condition `root`, with `statistics` and `scores`."""

    def _scored(self, system: str, name: str) -> Sequence[Sequence[str]]:
        """Each seed's lines, as the metrics are to see them."""
        return self.outputs[system][name]

    def _statistics(self, system: str, metric: str, name: str) -> list[np.ndarray]:
        return [*map(self.scorer(metric, name).statistics, self._scored(system, name))]

    def _bootstrap(self, system: str, metric: str, name: str) -> np.ndarray:
        runs, scorer = self.statistics(system, metric, name), self.scorer(metric, name)
        return np.array([scorer.scores(self._resampler(len(x)).bootstrap(x)) for x in runs])

    def _shuffle(self, system: str, metric: str, name: str) -> np.ndarray:
        """[2, pairs of runs, 1 + resamples]. Each run of a system is in equally many pairs."""
        ours, theirs = (self.statistics(s, metric, name) for s in (system, self.baseline))
        pairs = islice(
            zip(cycle(ours), cycle(theirs), strict=False), math.lcm(len(ours), len(theirs))
        )
        scores, resampler = self.scorer(metric, name).scores, self._resampler(len(ours[0]))
        return np.array([[*map(scores, resampler.shuffle(*pair))] for pair in pairs]).swapaxes(0, 1)


def _mean_score(metric: str, names: list[str], scores: Scores) -> np.ndarray:
    return np.mean([scores(metric, name) for name in names], 0)


def _kept_share(metric: str, names: list[str], base: str, scores: Scores) -> np.ndarray:
    noisy, clean = _mean_score(metric, names, scores), scores(metric, base)
    return np.divide(100 * noisy, clean, out=np.zeros_like(noisy), where=clean > 0)


def _with_interval(bootstrapped: np.ndarray) -> dict[str, Any]:
    low, high = interval(bootstrapped)
    return {"score": float(bootstrapped[0]), "low": low, "high": high}
