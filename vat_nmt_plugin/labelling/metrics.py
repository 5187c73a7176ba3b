"""Accuracy and entity F1, with each text's counts kept so that they can be resampled."""

from collections.abc import Sequence
from importlib.metadata import version

import numpy as np

from .scheme import Scheme


def label_metrics(scheme: Scheme) -> tuple[str, ...]:
    return ("f1", "accuracy") if scheme.has_entities else ("accuracy",)


class LabelScorer:
    """Both metrics are one sum over another, as a percentage."""

    def __init__(self, metric: str, scheme: Scheme, references: Sequence[str]) -> None:
        self.scheme, self.references = scheme, references
        self._counts = self._entities if metric == "f1" else self._correct
        self.signature = f"share of {'words' if scheme.is_tagging else 'texts'} labelled rightly"
        if metric == "f1":
            self.signature = f"exact spans and types, micro-averaged|seqscore:{version('seqscore')}"

    def _correct(self, found: list[str], right: list[str]) -> tuple[int, int]:
        return sum(ours == theirs for ours, theirs in zip(found, right, strict=True)), len(right)

    def _entities(self, found: list[str], right: list[str]) -> tuple[int, int]:
        from seqscore.scoring import score_label_sequences

        counts, _ = score_label_sequences([found], [right], "BIO", repair="conlleval")
        return 2 * counts.true_pos, counts.total_pos + counts.total_ref

    def statistics(self, outputs: Sequence[Sequence[str]]) -> np.ndarray:
        """[outputs, texts, 2]"""
        split, tables = self.scheme.split, []
        for lines in outputs:
            pairs = zip(lines, self.references, strict=True)
            tables.append([self._counts(split(found), split(right)) for found, right in pairs])
        return np.array(tables, float)

    def scores(self, sums: np.ndarray) -> np.ndarray:
        return 100 * sums[:, 0] / sums[:, 1].clip(1)

    def score(self, outputs: Sequence[str]) -> float:
        return float(self.scores(self.statistics([outputs]).sum(1))[0])
