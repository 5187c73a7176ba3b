"""When an attack on translation counts (Michel, Li, Neubig and Pino 2019)."""

import numpy as np

from ..metrics import Lines, Scorer, bleu, chrf_scorer


def _by_sentence(scorer: Scorer, lines: Lines) -> np.ndarray:
    return scorer.scores(scorer.statistics(lines)) / 100


def attack_scores(
    sources: Lines,
    attacked: Lines,
    before: Lines,
    after: Lines,
    *references: Lines,
    lowercase: bool = False,
    lang: str = "",
) -> dict[str, float]:
    """Percentages. An attack succeeds if the output loses more meaning than the input."""
    similarity = _by_sentence(chrf_scorer([sources]), attacked)
    scorer = chrf_scorer(references, lowercase=lowercase)
    clean, damaged = _by_sentence(scorer, before), _by_sentence(scorer, after)
    drop = np.divide(clean - damaged, clean, out=np.zeros_like(clean), where=clean > damaged)
    return {
        "success": float(100 * np.mean(similarity + drop > 1)),
        "source_chrf": float(100 * similarity.mean()),
        "chrf_drop": float(100 * drop.mean()),
        "bleu": bleu(after, *references, lowercase=lowercase, lang=lang).score,
    }
