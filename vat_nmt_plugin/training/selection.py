"""Choosing a run's model on the development set."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from statistics import mean
from typing import Any

from ..storage.checkpoints import Checkpoint, average_checkpoints, read_checkpoint, updates_of
from ..decoding.stored_model import StoredLabeller
from ..evaluation.metrics import Lines, bleu
from ..labelling.metrics import LabelScorer, label_metrics
from ..labelling.scheme import Scheme
from ..pipeline.label import Predictor
from ..pipeline.translate import Translator
from ..storage import tensor_files
from ..storage.data_folder import DataFolder
from ..storage.run_folder import RunFolder
from ..tasks.noise_flags import noise_mix
from ..text.augmentation import TRAINING_NOISE, NoiseMix
from ..text.noise import noised
from .resuming import numbered_checkpoints

_AVERAGED = 5


def select_model(run: RunFolder, data: DataFolder, choose_on: str) -> dict[str, Any]:
    """Write the candidate with the best mean development score to `run.model`."""
    sources, *references = zip(*data.rows("valid"), strict=True)
    manifest, scheme = run.read_manifest(), run.scheme()
    texts = {"development": sources}
    if choose_on == "both":
        texts["noisy_development"] = tuple(map(_noise(manifest, scheme), sources))
    metric, candidates = label_metrics(scheme)[0] if scheme else "bleu", _candidates(run)
    if scheme and "lowest_loss" in candidates:  # fairseq's best is by accuracy here
        candidates["most_accurate"] = candidates.pop("lowest_loss")
    scores: dict[str, dict[str, float]] = {text: {} for text in texts}
    for name, checkpoint in candidates.items():
        score = _scoring(run, checkpoint, metric, references)
        for text, lines in texts.items():
            scores[text][name] = score(lines)
    chosen = max(candidates, key=lambda name: mean(found[name] for found in scores.values()))
    tensor_files.save(candidates[chosen], run.model)
    record = {"chosen": chosen, "chosen_on": choose_on, "updates": updates_of(candidates["last"])}
    return record | {f"{text}_{metric}": found for text, found in scores.items()}


def _noise(manifest: dict[str, Any], scheme: Scheme | None) -> Callable[[str], str]:
    usual = NoiseMix(TRAINING_NOISE, Random(0), lang=manifest["src"])
    if not scheme:
        return usual
    spec, lexicon = (
        "".join(manifest["flags"].get(x, [])) for x in ("source-noise", "noise-lexicon")
    )
    own = noise_mix(spec or "none", lexicon, manifest["src"], Random(0))
    return partial(noised, noise=own or usual, tagging=scheme.is_tagging)


def _scoring(
    run: RunFolder, checkpoint: Checkpoint, metric: str, references: Sequence[Lines]
) -> Callable[[Lines], float]:
    if scheme := run.scheme():
        predictor = Predictor(StoredLabeller.of_run(run.path, finished=False), checkpoint)
        return lambda x: LabelScorer(metric, scheme, references[0]).score(predictor.label(x))
    translator = Translator(run.path, beam=1, checkpoint=checkpoint)
    options = {"lowercase": translator.subwords.lowercases, "lang": translator.subwords.tgt}
    return lambda lines: bleu(translator.translate(lines), *references, **options).score


def _candidates(run: RunFolder) -> dict[str, Checkpoint]:
    candidates = {"last": read_checkpoint(run.last_checkpoint)}
    updates = updates_of(candidates["last"])
    best = run.best_checkpoint
    if best.exists() and updates_of(lowest_loss := read_checkpoint(best)) != updates:
        candidates["lowest_loss"] = lowest_loss
    if earlier := [path for count, path in numbered_checkpoints(run) if count < updates]:
        candidates["average"] = average_checkpoints([*earlier, run.last_checkpoint][-_AVERAGED:])
    return candidates
