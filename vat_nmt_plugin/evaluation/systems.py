"""The systems that `evaluate` and `attack` compare: runs, other checkpoints, and ready output."""

import logging
import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..corpora.plain import read_lines
from ..decoding.stored_model import StoredLabeller, StoredModel, open_run
from ..errors import UserError
from ..labelling.scheme import Scheme
from ..storage.run_folder import RunFolder
from ..text.case_markers import TITLE
from ..text.subword_folder import SETTINGS, load_subwords

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class System:
    name: str
    models: Sequence[Any] = ()  # StoredModels or StoredLabellers: one recipe, with several seeds
    output: Path | None = None  # in place of models: a file, or a folder of CONDITION.txt

    @property
    def folder_name(self) -> str:
        return self.name.replace("/", "-").lstrip(".") or "_"


@dataclass(frozen=True)
class Foreign:
    """What a checkpoint from elsewhere does not hold."""

    src: str | None = None
    tgt: str | None = None
    dictionaries: Sequence[Path] = ()
    subword_model: Path | None = None


def split_name(spec: str) -> tuple[str, str]:
    """NAME=PATH, or a path alone with an empty name."""
    name, _, path = spec.partition("=")
    return (name, path) if path and "/" not in name and not Path(spec).exists() else ("", spec)


def open_systems(specs: Sequence[str], foreign: Foreign) -> tuple[list[System], str, str]:
    """The systems, with the source and target language that they share."""
    named = [(name, Path(path)) for name, path in map(split_name, specs)]
    for _, path in named:
        if not path.exists():
            raise UserError(f"{path}: no such file or folder")
    is_run = {
        path: path.is_dir() and (RunFolder(path).exists() or not any(path.glob("*.[tT][xX][tT]")))
        for _, path in named
    }
    runs = {path: open_run(path) for path in is_run if is_run[path]}
    src, tgt = _languages(runs, foreign)
    systems: list[System] = []
    for name, path in named:
        name = _free_name(name, path, [other for _, other in named], [s.name for s in systems])
        if path in runs:
            systems.append(System(name, [runs[path]]))
        elif path.suffix.lower() in (".pt", ".pth"):
            systems.append(System(name, [_foreign_model(path, src, tgt, foreign)]))
        else:
            systems.append(System(name, output=path))
    return systems, src, tgt


def scheme_of(systems: Sequence[System]) -> Scheme | None:
    """What the systems label, which they must share; None if they translate."""
    labellers = [m for system in systems for m in system.models if isinstance(m, StoredLabeller)]
    for system in systems if labellers else ():
        first = labellers[0]
        if not system.models or not all(isinstance(m, StoredLabeller) for m in system.models):
            raise UserError(f"{system.name}: only runs can be compared with a classifier or tagger")
        if not all(first.scheme.matches(model.scheme) for model in system.models):
            raise UserError(
                f"{system.name}: has another task or other labels than {first.run.path}"
            )
    return labellers[0].scheme if labellers else None


def _languages(runs: dict[Path, StoredModel | StoredLabeller], foreign: Foreign) -> tuple[str, str]:
    src, tgt = foreign.src, foreign.tgt
    for path, model in runs.items():
        own = model.languages
        src, tgt = src or own[0], tgt or own[1]
        if own != (src, tgt):
            raise UserError(f"{path}: is for {'-'.join(own)}, but the comparison is {src}-{tgt}")
    if not (src and tgt):
        raise UserError("without a run of `vat-nmt train`, give the languages with --src and --tgt")
    return src, tgt


def _free_name(name: str, path: Path, paths: list[Path], taken: list[str]) -> str:
    if not name:
        path = path.absolute()
        namesakes = {other.absolute() for other in paths if other.name == path.name}
        name = (
            f"{path.parent.name}-{path.name}"
            if len(namesakes) > 1
            else path.resolve().name
            if path.name in ("", "..")
            else path.name
        )
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return next(free for free in (name, *numbered) if free not in taken)


def _foreign_model(path: Path, src: str, tgt: str, foreign: Foreign) -> StoredModel:
    from ..text.foreign_subwords import load_foreign_subwords

    given, model = foreign.dictionaries, foreign.subword_model
    if not (model and 1 <= len(given) <= 2):
        raise UserError(f"{path}: a bare checkpoint needs --dict FILE [FILE] and --subword-model")
    dictionaries = given[0], given[-1]
    if given[0].is_dir():
        dictionaries = given[0] / f"dict.{src}.txt", given[0] / f"dict.{tgt}.txt"
    if model.is_file() and model.with_name(SETTINGS).is_file():  # it says more than the model
        model = model.parent
    if model.is_dir():
        return StoredModel(path, dictionaries, load_subwords(model), tuple(sorted(model.iterdir())))
    pieces = {line.rpartition(" ")[0] for file in dictionaries for line in read_lines(file)}
    pieces = {piece for piece in pieces if piece and not piece.startswith("madeupword")}  # padding
    subwords = load_foreign_subwords(model, src, tgt, pieces)
    steps = subwords.preprocessing
    initials = {piece[1:2] for piece in pieces if piece.startswith("▁")}
    if TITLE in pieces and initials and initials.isdisjoint(string.ascii_uppercase):
        raise UserError(f"{model}: may need case markers; give its whole subwords/ folder")
    case = "lower case" if steps.case == "lower" else "case kept"
    logger.info(
        "%s: its dictionary suggests %s, %s",
        path,
        "Moses tokens" if steps.moses else "raw text",
        case,
    )
    return StoredModel(path, dictionaries, subwords, (model,))
