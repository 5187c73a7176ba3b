"""Corpus scores by sacreBLEU, on untokenised text."""

from collections.abc import Sequence
from typing import NamedTuple

from sacrebleu.metrics import BLEU


class Score(NamedTuple):
    score: float
    signature: str


def bleu(translations: Sequence[str], *references: Sequence[str], lowercase: bool = False) -> Score:
    for lines in references:
        if len(translations) != len(lines):  # sacreBLEU would cut the longer list in silence
            raise ValueError(f"{len(translations)} translations for {len(lines)} references")
    metric = BLEU(lowercase, force=True)  # no warning when the user's own text is tokenised
    return Score(metric.corpus_score(translations, references).score, str(metric.get_signature()))
