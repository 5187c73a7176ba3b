"""Each system's output for each condition: decoded, cached, or read from the user's files."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from ..corpora.plain import read_lines, write_lines
from ..errors import UserError
from ..storage.files import atomic, sha256, stored_lines
from .conditions import CLEAN, Condition
from .systems import System
from .task import Decoding, Lines, Model

logger = logging.getLogger(__name__)

# All that stands between a raw line and a model's answer.
_ROOMS = ("text", "decoding", "labelling", "models")
_LIBRARIES = ("ctranslate2", "regex", "sacremoses", "sentencepiece", "sentencex", "unicode-rbnf")

Outputs = dict[str, list[Lines]]  # by condition: the lines of each training seed


def system_outputs(
    systems: Sequence[System],
    conditions: Sequence[Condition],
    decoding: Decoding,
    cache: Path | None,
) -> dict[str, Outputs]:
    cache = cache or user_cache_path("vat-nmt") / "translations"
    # Ready files first: a fault in one should not wait for the decoding.
    outputs = {system.name: _given_outputs(system.output, conditions) for system in systems}
    for system in systems:
        for model in system.models:
            for name, lines in model_outputs(model, conditions, decoding, cache).items():
                outputs[system.name].setdefault(name, []).append(lines)
    return outputs


def model_outputs(
    model: Model, conditions: Sequence[Condition], decoding: Decoding, cache: Path
) -> dict[str, list[str]]:
    settings = asdict(decoding)
    settings["glossary"] = decoding.glossary and sha256(decoding.glossary)
    identity = [model.fingerprint, model.task.languages, settings, code_fingerprint()]
    files, found, missing = {}, {}, []
    for condition in conditions:
        key = hashlib.sha256(json.dumps([identity, condition.sources]).encode()).hexdigest()
        file = files[condition.name] = cache / key
        found[condition.name] = list(stored_lines(file)) if file.is_file() else []
        if len(found[condition.name]) != len(condition.sources):
            missing.append(condition)
    if not missing:
        return found

    # All at once: lines that the noise missed are decoded once, and batches are more even.
    lines = [line for condition in missing for line in condition.sources]
    answers = iter(model.predictor(decoding)(lines))
    cache.mkdir(0o700, parents=True, exist_ok=True)
    for condition in missing:
        found[condition.name] = [next(answers) for _ in condition.sources]
        with atomic(files[condition.name]) as draft:
            write_lines(draft, found[condition.name])
    return found


@cache
def code_fingerprint() -> list[str]:
    plugin = Path(__file__).resolve().parents[1]
    files = sorted(file for room in _ROOMS for file in (plugin / room).glob("*.py"))
    return [sha256(*files), *map(version, _LIBRARIES)]


def _given_outputs(path: Path | None, conditions: Sequence[Condition]) -> Outputs:
    """A file translates the clean test set. A folder holds CONDITION.txt for any conditions."""
    if path is None:
        return {}
    files = _files_in(path, conditions) if path.is_dir() else {CLEAN: path}
    if not files:
        raise UserError(f"{path}: is no run, and holds no translations such as {CLEAN}.txt")
    return {
        condition.name: [_lines_for(condition, files[condition.name])]
        for condition in conditions
        if condition.name in files
    }


def _files_in(folder: Path, conditions: Sequence[Condition]) -> dict[str, Path]:
    names = {f"{condition.name.lower()}.txt": condition.name for condition in conditions}
    files = {}
    for file in sorted(folder.glob("*.[tT][xX][tT]")):
        if file.name.lower() in names:
            files[names[file.name.lower()]] = file
        else:
            logger.warning("%s: not used, as no condition has that name", file)
    return files


def _lines_for(condition: Condition, file: Path) -> list[str]:
    """The file may translate the lines that are tested, or the whole set that they came from."""
    lines, count = list(read_lines(file)), len(condition.sources)

    def has(wanted: int) -> bool:
        return len(lines) >= wanted and not any(map(str.strip, lines[wanted:]))

    if has(count):
        return lines[:count]
    if has(count + len(condition.seen)):
        return [line for place, line in enumerate(lines) if place not in condition.seen][:count]
    raise UserError(f"{file}: has {len(lines):,} lines, but the test set has {count:,}")
