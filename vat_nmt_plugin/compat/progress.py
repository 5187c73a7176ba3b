"""What a checkpoint must hold beside fairseq's own state, if training is to go on from it."""

import hashlib
import sys
from pathlib import Path

from fairseq.data import Dictionary
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from ..errors import refuse, refusing
from ..storage.checkpoints import Checkpoint, read_checkpoint
from .wrapping import Stock


def early_stopping() -> dict[str, object]:
    """fairseq-train keeps the count for --patience on a function, in a module of any name."""
    for name in ("__main__", "fairseq_cli.train"):
        if function := getattr(sys.modules.get(name), "should_stop_early", None):
            return vars(function)
    return {}


def save(stock: Stock, trainer: Trainer, filename: str, extra_state: Checkpoint) -> object:
    own = {
        "early_stopping": dict(early_stopping()),
        "task_progress": dict(getattr(trainer.task, "progress", {})),
        "vocabulary_sha256": _vocabulary_of(trainer.task),
        "batches_per_update": trainer.cfg.optimization.update_freq[-1],
    }
    return stock(trainer, filename, {**extra_state, **own})


def load(
    stock: Stock,
    trainer: Trainer,
    filename: str,
    reset_optimizer: bool = False,
    *args: object,
    **options: object,
) -> Checkpoint | None:
    # A warm start may add new weights, and a resume may not.
    trainer.get_model().warm_start = reset_optimizer
    state = stock(trainer, filename, reset_optimizer, *args, **options)
    if not state:
        return state
    ours = _vocabulary_of(trainer.task)
    theirs = state.get("vocabulary_sha256") or _vocabulary_beside(Path(filename), trainer)
    if ours and theirs and ours != theirs:
        refuse(
            f"{filename}: was trained with another vocabulary than this data's, so its embeddings "
            "would stand for other pieces; use the data that it was trained on, or its subwords"
        )
    if not reset_optimizer:
        early_stopping().update(state.get("early_stopping", {}))
        getattr(trainer.task, "progress", {}).update(state.get("task_progress", {}))
        _keep_place_in_epoch(state, trainer.cfg.optimization.update_freq[-1])
    return state


def _keep_place_in_epoch(state: Checkpoint, batches_per_update: int) -> None:
    """The place is counted in one rank's batches, of which an update may now take more or fewer."""
    before, iterator = state.get("batches_per_update", batches_per_update), state["train_iterator"]
    if "iterations_in_epoch" in iterator:
        done = iterator["iterations_in_epoch"]
        iterator["iterations_in_epoch"] = done * batches_per_update // before


def _vocabulary_of(task: FairseqTask) -> str:
    if hasattr(task, "symbols"):
        return _digest(task.symbols())
    sides = (getattr(task, name, None) for name in ("src_dict", "tgt_dict"))
    return _digest([symbol for side in sides if side for symbol in side.symbols])


def _vocabulary_beside(file: Path, trainer: Trainer) -> str:
    """Of a checkpoint that does not state it: that of its run, or of the data that it names."""
    if file.parent.resolve() == Path(trainer.cfg.checkpoint.save_dir).resolve():
        return ""
    with refusing():
        cfg = read_checkpoint(file)["cfg"]
    task = cfg.get("task") or cfg["model"]
    settings = task if isinstance(task, dict) else vars(task)
    names = [f"dict.{settings.get(side)}.txt" for side in ("source_lang", "target_lang")]
    run = file.parent.parent if file.parent.name == "checkpoints" else file.parent
    for folder in (run, Path(str(settings.get("data")))):
        if all((folder / name).is_file() for name in names):
            sides = [Dictionary.load(str(folder / name)) for name in names]
            return _digest([symbol for side in sides for symbol in side.symbols])
    return ""


def _digest(symbols: list[str]) -> str:
    return hashlib.sha256(" ".join(symbols).encode()).hexdigest() if symbols else ""
