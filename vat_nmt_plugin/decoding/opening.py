"""From the paths that a user names to tasks, models and systems."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from ..evaluation.systems import System, split_name, system_names
from ..evaluation.task import Model, Task
from ..evaluation.translation_task import TranslationTask
from ..storage.data_folder import DataFolder
from ..storage.run_folder import RunFolder
from .foreign_model import Foreign, foreign_model
from .stored_model import StoredModel
from .translation_model import TranslationModel


def open_run(path: Path, *, finished: bool = True) -> Model:
    if not RunFolder(Path(path)).manifest.scheme:
        return TranslationModel(StoredModel.of_run(path, finished=finished))
    from ..labelling.stored_labeller import StoredLabeller

    return StoredLabeller.of_run(path, finished=finished)


def task_of(data: DataFolder) -> Task:
    manifest = data.manifest
    if not manifest.scheme:
        return TranslationTask(manifest.settings.src, manifest.settings.tgt)
    from ..labelling.task import LabellingTask

    return LabellingTask.of(manifest.scheme, manifest.settings.src)


def require_data_for(task: Task, data: Path | None) -> None:
    if data and (difference := task.difference(task_of(DataFolder(data)))):
        raise UserError(f"{data}: {difference}")


def open_systems(specs: Sequence[str], foreign: Foreign) -> tuple[Task, list[System]]:
    """Each of `specs` is [NAME=]PATH: a run, a bare checkpoint, or ready output."""
    named = [(name, Path(path)) for name, path in map(split_name, specs)]
    runs = {path: open_run(path) for _, path in named if _is_run(path)}
    task = _shared_task(runs, foreign)
    systems = []
    for name, (_, path) in zip(system_names(named), named, strict=True):
        if path in runs:
            systems.append(System(name, [runs[path]]))
        elif path.suffix.lower() in (".pt", ".pth"):
            stored = foreign_model(path, *task.languages, foreign)
            systems.append(System(name, [TranslationModel(stored)]))
        else:
            systems.append(System(name, output=path))
    return task, systems


def _is_run(path: Path) -> bool:
    if not path.exists():
        raise UserError(f"{path}: no such file or folder")
    return path.is_dir() and (RunFolder(path).exists() or not any(path.glob("*.[tT][xX][tT]")))


def _shared_task(runs: dict[Path, Model], foreign: Foreign) -> Task:
    if not runs:
        if not (foreign.src and foreign.tgt):
            raise UserError(
                "without a run of `vat-nmt train`, give the languages with --src and --tgt"
            )
        return TranslationTask(foreign.src, foreign.tgt)
    path, first = next(iter(runs.items()))
    src, tgt = first.task.languages
    asked = TranslationTask(foreign.src or src, foreign.tgt or tgt)
    if asked.languages == (src, tgt):
        return first.task
    if difference := asked.difference(first.task):
        raise UserError(f"{path}: {difference}")
    return asked
