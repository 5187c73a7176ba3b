"""When an attack on translation counts (Michel, Li, Neubig and Pino 2019)."""

import numpy as np

from ..metrics import bleu, chrf_scorer, segment_scores
from ..task import Lines


def attack_scores(
    sources: Lines,
    attacked: Lines,
    before: Lines,
    after: Lines,
    *references: Lines,
    lowercase: bool = False,
    lang: str = "en",
) -> dict[str, float]:
    """Percentages. An attack succeeds if the output loses more meaning than the input."""
    similarity = segment_scores(chrf_scorer([sources]), attacked) / 100
    scorer = chrf_scorer(references, lowercase=lowercase)
    clean, damaged = segment_scores(scorer, before), segment_scores(scorer, after)
    drop = np.divide(clean - damaged, clean, out=np.zeros_like(clean), where=clean > damaged)
    return {
        "success": float(100 * np.mean(similarity + drop > 1)),
        "source_chrf": float(100 * similarity.mean()),
        "chrf_drop": float(100 * drop.mean()),
        "bleu": bleu(after, *references, lowercase=lowercase, lang=lang).score,
    }
