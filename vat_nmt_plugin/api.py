"""The commands as Python functions.

Each keyword is a flag of the command, with `_` for `-`. They are read by the command's own parser,
so the defaults and the checks are the same, and any fault is a `UserError`.
"""

import os
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .cli import commands, evaluation_commands
from .cli.parser import parse_call
from .cli.prepare import run_prepare
from .cli.train import run_train
from .errors import called_from_python
from .storage.data_folder import DataFolder
from .storage.run_folder import RunFolder

if TYPE_CHECKING:
    from .evaluation.results import Results

Place = str | os.PathLike[str]


def prepare(*, out: Place, **flags: object) -> DataFolder:
    """As in `prepare(src="de", tgt="en", train="memory.tmx", out="data")`."""
    with called_from_python():
        return run_prepare(_arguments("prepare", [], {"out": out, **flags}))


def train(data: Place, out: Place, **flags: object) -> RunFolder:
    """As in `train(data, out="run", recipe="baseline", max_update=200)`. A second call resumes."""
    with called_from_python():
        return run_train(_arguments("train", [data], {"out": out, **flags}))


def evaluate(*systems: Place | Iterable[Place], out: Place, **flags: object) -> "Results":
    """As in `evaluate(baseline, robust, out="report")`. The systems may also come as a list."""
    paths = [path for system in systems for path in _values(system)]
    with called_from_python():
        return evaluation_commands.run_evaluate(
            _arguments("evaluate", paths, {"out": out, **flags})
        )


def export(run: Place, out: Place, *, to: str, **flags: object) -> Path:
    """As in `export(run, out="model", to="ctranslate2")`. It returns the folder."""
    with called_from_python():
        return commands.run_export(_arguments("export", [run], {"out": out, "to": to, **flags}))


def _arguments(command: str, paths: Sequence[Place], flags: Mapping[str, object]) -> Namespace:
    values: dict[str, bool | list[str]] = {}
    for name, value in flags.items():
        if value is not None:
            flag = name.rstrip("_").replace("_", "-")  # `from_` stands for --from
            values[flag] = value if isinstance(value, bool) else _values(value)
    return parse_call(command, [os.fspath(path) for path in paths], values)


def _values(value: object) -> list[str]:
    if isinstance(value, os.PathLike):
        return [os.fspath(value)]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [text for item in value for text in _values(item)]
    return [str(value)]
