"""Scores by sacreBLEU, with each segment's statistics kept so that they can be resampled."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from ..text.moses_tokens import moses_tokens

Lines = Sequence[str]


class Score(NamedTuple):
    score: float
    signature: str


class Scorer:
    """One metric against one set of references, whose n-grams are extracted once."""

    def __init__(
        self,
        metric: BLEU | CHRF,
        references: Sequence[Lines],
        tokenize: Callable[[str], str] = str,
    ) -> None:
        if len({*map(len, references)}) != 1:  # sacreBLEU would cut the longer ones in silence
            raise ValueError("the references differ in length")
        tokenized = [[*map(tokenize, lines)] for lines in references]
        self._metric, self._references = metric, metric._cache_references(tokenized)
        self.signature = str(metric.get_signature())

        @cache  # noise leaves many translations as they were
        def of_segment(index: int, line: str) -> list[int]:
            hypothesis = metric._preprocess_segment(tokenize(line))
            return metric._compute_segment_statistics(hypothesis, self._references[index])

        self._of_segment = of_segment

    def statistics(self, translations: Lines) -> np.ndarray:
        """[segments, counts]. Any sum of rows is the statistics of that corpus."""
        if len(translations) != len(self._references):
            raise ValueError(
                f"{len(translations)} translations for {len(self._references)} references"
            )
        return np.array([self._of_segment(*segment) for segment in enumerate(translations)], float)

    def scores(self, sums: np.ndarray) -> np.ndarray:
        """One score for each row of statistics."""
        return np.array(
            [self._metric._compute_score_from_stats(row).score for row in sums.tolist()]
        )

    def score(self, translations: Lines) -> float:
        return float(self.scores(self.statistics(translations).sum(0, keepdims=True))[0])


def bleu_scorer(references: Sequence[Lines], *, lowercase: bool = False, lang: str = "") -> Scorer:
    # sacreBLEU's choice for Japanese needs MeCab and its dictionary.
    tokenize = {"zh": "zh", "ja": "char"}.get(lang.lower().partition("_")[0])
    return Scorer(BLEU(lowercase, tokenize=tokenize), references)


def chrf_scorer(references: Sequence[Lines], *, lowercase: bool = False) -> Scorer:
    return Scorer(CHRF(lowercase=lowercase), references)


def tokenized_bleu_scorer(references: Sequence[Lines], lang: str, *, lowercase: bool) -> Scorer:
    """BLEU over Moses tokens, as most papers report it. It is not comparable with sacreBLEU."""
    metric = BLEU(lowercase, tokenize="none")
    return Scorer(metric, references, lambda line: " ".join(moses_tokens(line, lang)))


def bleu(translations: Lines, *references: Lines, **options: Any) -> Score:
    scorer = bleu_scorer(references, **options)
    return Score(scorer.score(translations), scorer.signature)


def consistency(clean: Lines, noisy: Lines, **options: Any) -> float:
    """CONSIS: the harmonic mean of the two outputs' BLEU against each other."""
    one, other = bleu(clean, noisy, **options).score, bleu(noisy, clean, **options).score
    return 2 * one * other / (one + other) if one + other else 0.0
