"""Classification and tagging, as a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..corpora.plain import Row
from ..storage.manifests import LabelSet
from ..text.noise import JOIN, MOVE_WORDS, noised
from .metrics import LabelScorer, label_metrics
from .scheme import LABEL, Scheme

_NOT_FOR_LABELS = {
    JOIN: "joins lines, so labels would not fit",
    "gradient-word": "classifiers and taggers are attacked by --method pwws and genetic",
    "gradient-char": "classifiers and taggers are attacked by --method pwws and genetic",
    "ready output": "only runs can be compared with a classifier or tagger",
    "translation's flags": "is for translation; see --domain",
}


@dataclass(frozen=True)
class LabellingTask:
    scheme: Scheme
    lang: str

    sentence_metric = "accuracy"

    @classmethod
    def of(cls, labels: LabelSet, lang: str) -> "LabellingTask":
        return cls(Scheme.of(labels), lang)

    @property
    def languages(self) -> tuple[str, str]:
        return self.lang, LABEL

    @property
    def metrics(self) -> Sequence[str]:
        return label_metrics(self.scheme)

    def obstacle(self, kind: str) -> str:
        if self.scheme.is_tagging and kind in (*MOVE_WORDS, "phrases"):
            return "adds, drops or moves words, so tags would not fit"
        return _NOT_FOR_LABELS.get(kind, "")

    def difference(self, other: object) -> str:
        if not isinstance(other, LabellingTask):
            return "is for translation, and cannot be compared with a classifier or tagger"
        if other.lang != self.lang:
            return f"is for {other.lang}, but the comparison is {self.lang}"
        return "" if self.scheme.matches(other.scheme) else "has another task or other labels"

    def read(self, name: str, columns: Sequence[str]) -> list[Row]:
        return self.scheme.read(Path(name))

    def noised(self, source: str, noise: Callable[[str], str]) -> str:
        return noised(source, noise, tagging=self.scheme.is_tagging)

    def scorer(
        self, metric: str, references: Sequence[Sequence[str]], lowercase: bool
    ) -> LabelScorer:
        return LabelScorer(metric, self.scheme, references[0])
