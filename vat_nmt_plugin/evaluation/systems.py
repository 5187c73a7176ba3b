"""The systems that `evaluate` and `attack` compare: models, and ready output."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..storage.run_folder import RunFolder
from .task import Model, Task


@dataclass(frozen=True)
class System:
    name: str
    models: Sequence[Model] = ()  # of one recipe, with several seeds
    output: Path | None = None  # in place of models: a file, or a folder of CONDITION.txt

    @property
    def folder_name(self) -> str:
        return self.name.replace("/", "-").lstrip(".") or "_"

    @property
    def runs(self) -> list[RunFolder]:
        return [model.run for model in self.models if model.run]

    def is_called(self, name: str) -> bool:
        """By its name, or by any spelling of its path."""
        paths = [Path(model.run or model.checkpoint) for model in self.models]
        paths += [self.output] if self.output else []
        return name == self.name or Path(name).resolve() in [path.resolve() for path in paths]


def split_name(spec: str) -> tuple[str, str]:
    """NAME=PATH, or a path alone with an empty name."""
    name, _, path = spec.partition("=")
    return (name, path) if path and "/" not in name and not Path(spec).exists() else ("", spec)


def system_names(named: Sequence[tuple[str, Path]]) -> list[str]:
    """A different name for each: the given one, or that of its file or folder."""
    names: list[str] = []
    for given, path in named:
        name = first = given or _name_of(path, [other for _, other in named])
        copies = 1
        while name in names:
            copies += 1
            name = f"{first} ({copies})"
        names.append(name)
    return names


def _name_of(path: Path, paths: list[Path]) -> str:
    path = path.absolute()
    if len({other.absolute() for other in paths if other.name == path.name}) > 1:
        return f"{path.parent.name}-{path.name}"
    return path.resolve().name if path.name in ("", "..") else path.name


def require_comparable(systems: Sequence[System], task: Task) -> None:
    for system in systems:
        if system.output and (obstacle := task.obstacle("ready output")):
            raise UserError(f"{system.name}: {obstacle}")
        for model in system.models:
            if difference := task.difference(model.task):
                raise UserError(f"{system.name}: {difference}")


def baseline_first(systems: Sequence[System], wanted: str | None) -> list[System]:
    found = [system for system in systems if system.is_called(wanted or "baseline")]
    if wanted and not found:
        names = ", ".join(system.name for system in systems)
        raise UserError(f"--baseline {wanted}: the systems are {names}")
    baseline = (found or systems)[0]
    return [baseline, *(system for system in systems if system is not baseline)]


def any_lowercases(systems: Sequence[System]) -> bool:
    return any(model.lowercases for system in systems for model in system.models)
