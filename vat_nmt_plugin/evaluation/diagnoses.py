"""What is measured of translations beside their scores: consistency, faults, and papers' BLEU."""

from statistics import mean

from ..text.languages import has_word_spaces
from .comparison import Comparison
from .faults import NAMES, count_faults
from .metrics import consistency, corpus_score, tokenized_bleu_scorer
from .results import FaultCount, Scores


def add_diagnoses(scores: Scores, comparison: Comparison, system: str, name: str) -> None:
    condition, outputs = comparison.conditions[name], comparison.outputs[system]
    lang, lowercase = comparison.task.languages[1], comparison.lowercase

    def tokenized_bleu(lowercase: bool) -> float:
        scorer = tokenized_bleu_scorer(condition.references, lang, lowercase=lowercase)
        return mean(corpus_score(scorer, run) for run in outputs[name])

    if not (condition.base or condition.noise) and has_word_spaces(lang):
        scores.tokenized_bleu = tokenized_bleu(lowercase)
        scores.tokenized_lowercase_bleu = tokenized_bleu(True)
    if condition.base and condition.base.name in outputs:
        pairs = zip(
            outputs[condition.base.name], comparison.scored_lines(system, name), strict=True
        )
        scores.consis = mean(consistency(*pair, lowercase=lowercase, lang=lang) for pair in pairs)

    scores.faults = {fault: FaultCount(0, 0) for fault in NAMES}
    for run in outputs[name]:
        counts = count_faults(condition.sources, run, condition.references[0])
        for fault, (happened, could) in counts.items():
            scores.faults[fault].count += happened
            scores.faults[fault].of += could
