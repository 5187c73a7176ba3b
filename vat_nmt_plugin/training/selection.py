"""Choosing a run's model on the development set."""

from collections.abc import Sequence
from statistics import mean

from ..decoding.opening import open_run
from ..evaluation.metrics import corpus_score
from ..evaluation.task import Decoding, Lines, Model
from ..storage import tensor_files
from ..storage.checkpoints import (
    Checkpoint,
    average_checkpoints,
    forget_paths,
    read_checkpoint,
    updates_of,
)
from ..storage.data_folder import DataFolder
from ..storage.flags import text
from ..storage.manifests import Flags, Selection
from ..storage.run_folder import RunFolder
from .resuming import numbered_checkpoints
from .trainable import trainable

_AVERAGED = 5
_LEAST_TELLING_BLEU = 10.0  # below it, a few matching 4-grams decide


def select_model(
    run: RunFolder, data: DataFolder, choose_on: str | None, metric: str | None
) -> Selection:
    """Write the candidate with the best mean development score to `run.model`."""
    model, flags = open_run(run.path, finished=False), run.manifest.flags
    choose_on = choose_on or ("both" if _trains_on_noise(flags) else "clean")
    sources, *references = zip(*data.rows("valid"), strict=True)
    texts: list[Lines] = [sources]
    if choose_on == "both":
        texts.append([*map(trainable(data).development_noise(flags), sources)])

    candidates, outputs = _candidates(run, flags), {}
    for name, checkpoint in candidates.items():
        predict = model.predictor(Decoding(beam=1), checkpoint)
        outputs[name] = [predict(lines) for lines in texts]

    metric = metric or _telling_metric(model, references, outputs["last"][0])
    scorer = model.task.scorer(metric, references, model.lowercases)
    scores = {name: [corpus_score(scorer, lines) for lines in own] for name, own in outputs.items()}
    chosen = max(scores, key=lambda name: mean(scores[name]))
    forget_paths(candidates[chosen]["cfg"])
    tensor_files.save(candidates[chosen], run.model)
    return Selection(
        chosen=chosen,
        chosen_on=choose_on,
        updates=updates_of(candidates["last"]),
        metric=metric,
        scores={name: own[0] for name, own in scores.items()},
        noisy_scores={name: own[1] for name, own in scores.items() if own[1:]},
    )


def _trains_on_noise(flags: Flags) -> bool:
    has_own_noise = text(flags, "source-noise") not in ("", "none")
    return has_own_noise or text(flags, "task") == "noisy_translation"


def _telling_metric(model: Model, references: Sequence[Lines], output: Lines) -> str:
    """The task's main one. Where that is BLEU and near zero, chrF still tells models apart."""
    main = model.task.metrics[0]
    score = corpus_score(model.task.scorer(main, references, model.lowercases), output)
    return "chrf" if main == "bleu" and score < _LEAST_TELLING_BLEU else main


def _candidates(run: RunFolder, flags: Flags) -> dict[str, Checkpoint]:
    candidates = {"last": read_checkpoint(run.last_checkpoint)}
    updates = updates_of(candidates["last"])
    if run.best_checkpoint.exists():
        best = read_checkpoint(run.best_checkpoint)
        by_accuracy = text(flags, "best-checkpoint-metric") == "accuracy"
        if updates_of(best) != updates:
            candidates["most_accurate" if by_accuracy else "lowest_loss"] = best
    if earlier := [path for count, path in numbered_checkpoints(run) if count < updates]:
        candidates["average"] = average_checkpoints([*earlier, run.last_checkpoint][-_AVERAGED:])
    return candidates
