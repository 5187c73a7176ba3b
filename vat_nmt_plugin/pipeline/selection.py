"""Choosing a run's model on the development set."""

import re
from typing import Any

import torch

from ..evaluation.metrics import bleu
from ..files import atomic
from .checkpoints import average_checkpoints, read_checkpoint
from .folders import DataFolder, RunFolder
from .translate import Translator

_AVERAGED = 5


def select_model(run: RunFolder, data: DataFolder) -> dict[str, Any]:
    """Write the candidate with the best greedy development BLEU to `run.model`."""
    sources, *references = zip(*data.rows("valid"), strict=True)
    last = read_checkpoint(run.last_checkpoint)
    updates = _updates(last)
    earlier = sorted(
        (int(match[1]), path)
        for path in run.checkpoints.iterdir()
        if (match := re.fullmatch(r"checkpoint_\d+_(\d+)\.pt", path.name))
        and int(match[1]) < updates
    )
    candidates = {"last": last}
    best = run.checkpoints / "checkpoint_best.pt"
    if best.exists() and _updates(lowest_loss := read_checkpoint(best)) != updates:
        candidates["lowest_loss"] = lowest_loss
    if earlier:
        recent = [path for _, path in earlier] + [run.last_checkpoint]
        candidates["average"] = average_checkpoints(recent[-_AVERAGED:])

    scores = {}
    for name, checkpoint in candidates.items():
        translator = Translator(run.path, beam=1, checkpoint=checkpoint)
        subwords = translator.subwords
        options = {"lowercase": subwords.lowercases, "lang": subwords.tgt}
        scores[name] = bleu(translator.translate(sources), *references, **options).score
    chosen = max(scores, key=lambda name: scores[name])
    with atomic(run.model) as draft:
        torch.save(candidates[chosen], draft)
    return {"chosen": chosen, "updates": updates, "development_bleu": scores}


def _updates(checkpoint: dict[str, Any]) -> int:
    return checkpoint["optimizer_history"][-1]["num_updates"]
