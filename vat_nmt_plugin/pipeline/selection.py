"""Choosing a run's model on the development set."""

from random import Random
from statistics import mean
from typing import Any

from .. import tensor_files
from ..evaluation.metrics import bleu
from ..text.augmentation import TRAINING_NOISE, NoiseMix
from .checkpoints import Checkpoint, average_checkpoints, read_checkpoint, updates_of
from .folders import DataFolder, RunFolder
from .resuming import numbered_checkpoints
from .translate import Translator

_AVERAGED = 5
_SCORES = {"clean": "development_bleu", "noisy": "noisy_development_bleu"}


def select_model(run: RunFolder, data: DataFolder, choose_on: str) -> dict[str, Any]:
    """Write the candidate with the best mean greedy development BLEU to `run.model`."""
    sources, *references = zip(*data.rows("valid"), strict=True)
    texts = {"clean": sources}
    if choose_on == "both":
        noise = NoiseMix(TRAINING_NOISE, Random(0), lang=run.read_manifest()["src"])
        texts["noisy"] = tuple(map(noise, sources))
    candidates = _candidates(run)
    scores: dict[str, dict[str, float]] = {text: {} for text in texts}
    for name, checkpoint in candidates.items():
        translator = Translator(run.path, beam=1, checkpoint=checkpoint)
        options = {"lowercase": translator.subwords.lowercases, "lang": translator.subwords.tgt}
        for text, lines in texts.items():
            scores[text][name] = bleu(translator.translate(lines), *references, **options).score
    chosen = max(candidates, key=lambda name: mean(found[name] for found in scores.values()))
    tensor_files.save(candidates[chosen], run.model)
    record = {"chosen": chosen, "chosen_on": choose_on, "updates": updates_of(candidates["last"])}
    return record | {_SCORES[text]: found for text, found in scores.items()}


def _candidates(run: RunFolder) -> dict[str, Checkpoint]:
    candidates = {"last": read_checkpoint(run.last_checkpoint)}
    updates = updates_of(candidates["last"])
    best = run.best_checkpoint
    if best.exists() and updates_of(lowest_loss := read_checkpoint(best)) != updates:
        candidates["lowest_loss"] = lowest_loss
    if earlier := [path for count, path in numbered_checkpoints(run) if count < updates]:
        candidates["average"] = average_checkpoints([*earlier, run.last_checkpoint][-_AVERAGED:])
    return candidates
