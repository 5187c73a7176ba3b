"""Each system's output for each condition: decoded, cached, or read from the user's files."""

import hashlib
import json
import logging
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from .. import __version__
from ..corpora.plain import read_lines, write_lines
from ..decoding.stored_model import StoredLabeller, StoredModel
from ..errors import UserError
from ..pipeline.translate import Translator
from ..storage.files import atomic
from .conditions import CLEAN, Condition
from .systems import System

logger = logging.getLogger(__name__)


def model_outputs(
    model: StoredModel, conditions: Sequence[Condition], cache: Path, **decoding: object
) -> dict[str, list[str]]:
    identity: list[object] = [model.fingerprint, model.subwords.src, model.subwords.tgt, decoding]
    identity += [model.copies_placeholders, __version__, version("ctranslate2")]
    files = {
        c.name: cache / hashlib.sha256(json.dumps([identity, c.sources]).encode()).hexdigest()
        for c in conditions
    }
    found = {name: list(read_lines(file)) for name, file in files.items() if file.is_file()}
    if missing := [c for c in conditions if len(found.get(c.name, ())) != len(c.sources)]:
        # All at once: lines that the noise missed are decoded once, and batches are more even.
        lines = [line for condition in missing for line in condition.sources]
        translations = iter(Translator(model, **decoding).translate(lines))  # type: ignore[arg-type]
        cache.mkdir(0o700, parents=True, exist_ok=True)
        for condition in missing:
            found[condition.name] = [next(translations) for _ in condition.sources]
            with atomic(files[condition.name]) as draft:
                write_lines(draft, found[condition.name])
    return found


def label_outputs(model: StoredLabeller, conditions: Sequence[Condition]) -> dict[str, list[str]]:
    from ..pipeline.label import Predictor  # imports fairseq, which takes seconds

    lines = [*dict.fromkeys(line for condition in conditions for line in condition.sources)]
    labels = dict(zip(lines, Predictor(model).label(lines), strict=True))
    return {c.name: [labels[line] for line in c.sources] for c in conditions}


def given_outputs(system: System, conditions: Sequence[Condition]) -> dict[str, list[list[str]]]:
    """A file translates the clean test set. A folder holds CONDITION.txt for any conditions."""
    assert system.output
    files = {CLEAN: system.output}
    if system.output.is_dir():
        given = {path.name.lower(): path for path in system.output.glob("*.[tT][xX][tT]")}
        files = {c.name: file for c in conditions if (file := given.get(f"{c.name.lower()}.txt"))}
        for unused in sorted({*given.values()} - {*files.values()}):
            logger.warning("%s: not used, as no condition has that name", unused)
    outputs = {}
    for condition in (condition for condition in conditions if condition.name in files):
        lines, count = list(read_lines(files[condition.name])), len(condition.sources)
        if len(lines) < count or any(map(str.strip, lines[count:])):
            raise UserError(
                f"{files[condition.name]}: has {len(lines):,} lines, but the test set has {count:,}"
            )
        outputs[condition.name] = [lines[:count]]
    if not outputs:
        raise UserError(
            f"{system.output}: is no run, and holds no translations such as {CLEAN}.txt"
        )
    return outputs
