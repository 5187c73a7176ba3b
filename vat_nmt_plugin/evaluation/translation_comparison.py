"""What a comparison of translations measures."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from .comparison import Comparison
from .faults import NAMES as FAULTS
from .faults import count_faults
from .metrics import Scorer, bleu_scorer, chrf_scorer, consistency, tokenized_bleu_scorer


class TranslationComparison(Comparison):
    metrics, sentence_metric = ("bleu", "chrf"), "chrf"

    def __init__(self, *args: Any, lang: str, lowercase: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.lang, self.lowercase = lang, lowercase

    def _row(self, system: str, name: str) -> dict[str, Any]:
        row = super()._row(system, name)
        condition, runs = self.conditions[name], self.outputs[system][name]
        if not condition.base:
            for metric in ("tokenized_bleu", "tokenized_lowercase_bleu"):
                row[metric] = float(np.mean([*map(self.scorer(metric, name).score, runs)]))
        elif (base := condition.base.name) in self.outputs[system]:
            pairs = zip(self.outputs[system][base], self._scored(system, name), strict=True)
            agreement = [consistency(*x, lowercase=self.lowercase, lang=self.lang) for x in pairs]
            row["consis"] = float(np.mean(agreement))
        counts = [count_faults(condition.sources, run, condition.references[0]) for run in runs]
        totals = {fault: np.sum([c[fault] for c in counts], 0).tolist() for fault in FAULTS}
        return row | {"faults": {k: {"count": n, "of": of} for k, (n, of) in totals.items()}}

    def _scored(self, system: str, name: str) -> Sequence[Sequence[str]]:
        """No reference holds an inserted URL or emoji, yet it is right to carry one over."""
        condition, runs = self.conditions[name], self.outputs[system][name]
        if condition.noise.get("kind") not in ("emoji", "url"):
            return runs
        sources = condition.root.sources, condition.sources
        return [[*map(_without_insertions, run, *sources)] for run in runs]

    def _new_scorer(self, metric: str, root: str) -> Scorer:
        references = self.conditions[root].references
        if metric == "bleu":
            return bleu_scorer(references, lowercase=self.lowercase, lang=self.lang)
        if metric == "chrf":
            return chrf_scorer(references, lowercase=self.lowercase)
        lowercase = self.lowercase or "lower" in metric
        return tokenized_bleu_scorer(references, self.lang, lowercase=lowercase)


def _without_insertions(output: str, clean: str, noised: str) -> str:
    inserted = Counter(noised.split()) - Counter(clean.split())
    for item in sorted(inserted, key=len, reverse=True):  # one emoji can begin with another
        output = re.sub(rf"\s*{re.escape(item)}", "", output, count=inserted[item], flags=re.I)
    return output.strip()
