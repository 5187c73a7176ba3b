"""Translation, as a task."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..choices import METRICS
from ..corpora.locate import open_corpus
from ..corpora.plain import Row
from ..text.languages import closeness
from .task import Lines, Scorer


@dataclass(frozen=True)
class TranslationTask:
    src: str
    tgt: str

    metrics = METRICS
    sentence_metric = "chrf"

    @property
    def languages(self) -> tuple[str, str]:
        return self.src, self.tgt

    def obstacle(self, kind: str) -> str:
        return ""

    def difference(self, other: object) -> str:
        if not isinstance(other, TranslationTask):
            return "labels text, and cannot be compared with translations"
        if closeness(other.src, self.src) and closeness(other.tgt, self.tgt):
            return ""
        return f"is for {other.src}-{other.tgt}, but the comparison is {self.src}-{self.tgt}"

    def read(self, name: str, columns: Sequence[str]) -> list[Row]:
        with tempfile.TemporaryDirectory() as scratch:
            return list(open_corpus(name, self.src, self.tgt, Path(scratch), columns).rows())

    def noised(self, source: str, noise: Callable[[str], str]) -> str:
        return noise(source)

    def scorer(self, metric: str, references: Sequence[Lines], lowercase: bool) -> Scorer:
        from .metrics import bleu_scorer, chrf_scorer  # sacreBLEU takes a moment to import

        if metric == "bleu":
            return bleu_scorer(references, lowercase=lowercase, lang=self.tgt)
        return chrf_scorer(references, lowercase=lowercase, word_order=2 * (metric == "chrf++"))
