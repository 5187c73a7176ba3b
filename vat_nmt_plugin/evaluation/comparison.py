"""From systems' outputs to their scores, with intervals and tests against the baseline."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from ..text.items import find_items
from ..text.noise import INSERTING
from .conditions import CLEAN, Condition
from .outputs import Outputs
from .results import Estimate, Gap, Scores, SystemResults
from .significance import Resampler, bootstrap_p_value, holm, interval, p_value, seed_p_value
from .task import Lines, Scorer, Task

_LEAST_SCORE = 1.0  # a share of less than this says nothing

Resampled = Callable[[str, str], np.ndarray]  # (metric, condition) -> [seeds, 1 + resamples]
Measure = Callable[[Resampled], np.ndarray]


class Comparison:
    """The first system of `outputs` is the baseline."""

    def __init__(
        self,
        task: Task,
        conditions: Sequence[Condition],
        outputs: Mapping[str, Outputs],
        *,
        resamples: int,
        seed: int,
        lowercase: bool = False,
    ) -> None:
        self.task, self.outputs, self.lowercase = task, outputs, lowercase
        self.conditions = {condition.name: condition for condition in conditions}
        self.baseline, self.metric = next(iter(outputs)), task.metrics[0]
        self._resampler = cache(lambda segments: Resampler(segments, resamples, seed))
        self._statistics_under = cache(self._count)
        self._bootstrapped, self._shuffled = cache(self._bootstrap), cache(self._shuffle)

    def scorer(self, metric: str, condition: str) -> Scorer:
        return self.task.scorer(metric, self.conditions[condition].references, self.lowercase)

    def statistics(self, system: str, metric: str, condition: str) -> list[np.ndarray]:
        """For each training seed: [segments, counts]."""
        root = self.conditions[condition].root.name
        return self._statistics_under(metric, root)[system, condition]

    def scored_lines(self, system: str, name: str) -> list[Lines]:
        """No reference holds an item that the noise inserted, yet it is right to carry one over."""
        condition, runs = self.conditions[name], self.outputs[system][name]
        if not (condition.noise and condition.noise.kind in INSERTING):
            return runs
        sources = condition.root.sources, condition.sources
        return [[*map(_without_insertions, run, *sources)] for run in runs]

    def results(self, system: str) -> SystemResults:
        faced = [name for name in self.conditions if name in self.outputs[system]]
        rows = {name: self._scores(system, name) for name in faced}
        for metric in (*self.task.metrics, "robust"):
            gaps = [gap for row in rows.values() if (gap := row.versus(metric))]
            for gap, corrected in zip(gaps, holm([gap.p for gap in gaps]), strict=True):
                gap.p_holm = corrected
        return SystemResults(rows, self._overall(system))

    def _scores(self, system: str, name: str) -> Scores:
        scores, base = Scores(), self.conditions[name].base
        for metric in self.task.metrics:
            scores.set(metric, self._estimate(system, partial(_mean_score, metric, [name]), [name]))
        if base:
            scores.robust = self._kept_share(system, [name], base.name)
        return scores

    def _overall(self, system: str) -> Scores:
        """Means over the added noises that changed something, and that all systems faced."""
        shared = set.intersection(*map(set, self.outputs.values()))
        names = [
            name
            for name, condition in self.conditions.items()
            if name in shared
            and condition.base
            and condition.noise
            and condition.noise.changes.changed_words
        ]
        scores = Scores()
        if names:
            mean = partial(_mean_score, self.metric, names)
            scores.set(self.metric, self._estimate(system, mean, names))
            scores.robust = self._kept_share(system, names, CLEAN)
        return scores

    def _kept_share(self, system: str, names: list[str], base: str) -> Estimate | None:
        def has_a_share(name: str) -> bool:
            if base not in self.outputs[name]:
                return False
            return self._bootstrapped(name, self.metric, base)[:, 0].min() >= _LEAST_SCORE

        if not has_a_share(system):
            return None
        share = partial(_share, self.metric, names, base)
        estimate = self._estimate(system, share, [*names, base], is_ratio=True)
        if not has_a_share(self.baseline):
            estimate.versus = None
        return estimate

    def _estimate(
        self, system: str, measure: Measure, needs: list[str], is_ratio: bool = False
    ) -> Estimate:
        ours = measure(partial(self._bootstrapped, system))
        estimate = Estimate(*_with_interval(ours.mean(0)))
        if len(ours) > 1:
            estimate.seeds, estimate.sd = ours[:, 0].tolist(), float(ours[:, 0].std(ddof=1))
        if system == self.baseline or not set(needs) <= self.outputs[self.baseline].keys():
            return estimate

        theirs = measure(partial(self._bootstrapped, self.baseline))
        first = measure(lambda metric, name: self._shuffled(system, metric, name)[0])
        second = measure(lambda metric, name: self._shuffled(system, metric, name)[1])
        # A difference must survive both another test set and other training seeds.
        over_seeds = seed_p_value(ours[:, 0].tolist(), theirs[:, 0].tolist())
        p = max(p_value(first.mean(0) - second.mean(0)), over_seeds)
        differences = ours.mean(0) - theirs.mean(0)
        if is_ratio:  # systems of unlike quality can keep the same share, yet are not exchangeable
            p = max(p, bootstrap_p_value(differences))
        estimate.versus = Gap(*_with_interval(differences), p)
        return estimate

    def _count(self, metric: str, root: str) -> dict[tuple[str, str], list[np.ndarray]]:
        """For all that shares one set of references, in one pass over it."""
        owners, texts = [], []
        for system, outputs in self.outputs.items():
            for name in outputs:
                if self.conditions[name].root.name == root:
                    runs = self.scored_lines(system, name)
                    owners += [(system, name)] * len(runs)
                    texts += runs
        tables: dict[tuple[str, str], list[np.ndarray]] = {}
        for owner, table in zip(owners, self.scorer(metric, root).statistics(texts), strict=True):
            tables.setdefault(owner, []).append(table)
        return tables

    def _bootstrap(self, system: str, metric: str, name: str) -> np.ndarray:
        runs, scorer = self.statistics(system, metric, name), self.scorer(metric, name)
        return np.array([scorer.scores(self._resampler(len(run)).bootstrap(run)) for run in runs])

    def _shuffle(self, system: str, metric: str, name: str) -> np.ndarray:
        """[2, pairs of runs, 1 + resamples]. Each run of a system is in equally many pairs."""
        ours = self.statistics(system, metric, name)
        theirs = self.statistics(self.baseline, metric, name)
        scorer, resampler = self.scorer(metric, name), self._resampler(len(ours[0]))
        pairs = []
        for pair in range(math.lcm(len(ours), len(theirs))):
            sums = resampler.shuffle(ours[pair % len(ours)], theirs[pair % len(theirs)])
            pairs.append([scorer.scores(side) for side in sums])
        return np.array(pairs).swapaxes(0, 1)


def _mean_score(metric: str, names: list[str], resampled: Resampled) -> np.ndarray:
    return np.mean([resampled(metric, name) for name in names], 0)


def _share(metric: str, names: list[str], base: str, resampled: Resampled) -> np.ndarray:
    clean = np.maximum(resampled(metric, base), _LEAST_SCORE)
    return 100 * _mean_score(metric, names, resampled) / clean


def _with_interval(bootstrapped: np.ndarray) -> tuple[float, float, float]:
    return float(bootstrapped[0]), *interval(bootstrapped)


def _without_insertions(output: str, clean: str, noised: str) -> str:
    inserted = Counter(noised.split()) - Counter(clean.split())
    # Where a script has no spaces, an item also parts the text round it into new "words".
    items = [item for item in inserted if find_items(item)]
    for item in sorted(items, key=len, reverse=True):  # one emoji can begin with another
        output = re.sub(rf"\s*{re.escape(item)}", "", output, count=inserted[item], flags=re.I)
    return output.strip()
