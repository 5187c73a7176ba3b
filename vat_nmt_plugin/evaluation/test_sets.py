"""Which sentences systems are tested on."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..corpora.locate import open_corpus
from ..corpora.plain import Row
from ..errors import UserError
from ..labelling.scheme import Scheme
from ..storage.data_folder import DataFolder
from .conditions import CLEAN, Condition
from .systems import System, scheme_of, split_name


def find_test_sets(
    systems: Sequence[System],
    src: str,
    tgt: str,
    *,
    data: Path | None = None,
    tests: Sequence[str] = (),
    domains: Sequence[str] = (),
    development: bool = False,
) -> list[Condition]:
    """The main set first: the first of `tests`, of `data`, or of those kept with the runs."""
    read = partial(_read, src=src, tgt=tgt, scheme=labelling(systems, data))
    sets = [*map(read, tests)] or _stored(systems, src, tgt, data, development)
    sets += map(read, domains)
    return [replace(sets[0], name=CLEAN), *sets[1:]]


def labelling(systems: Sequence[System], data: Path | None) -> Scheme | None:
    """The scheme of the systems or, before there are any, of their data."""
    ours, theirs = scheme_of(systems), DataFolder(data).scheme() if data else None
    if ours and theirs and not ours.matches(theirs):
        raise UserError(f"{data}: has another task or other labels than the systems")
    return ours or theirs


def natural_noise(spec: str, src: str, tgt: str) -> list[Condition]:
    """[NAME=]RAW,NORMALISED,REFERENCE...: text as people wrote it, and the same put right."""
    name, files = split_name(spec)
    both = _read(files, src, tgt)
    if len(both.references) < 2:
        raise UserError(f"--natural {spec}: expected three files, RAW,NORMALISED,REFERENCE")
    name, (sources, *references) = name or "natural", both.references
    normalised = Condition(
        _file_name(f"{name}-normalised"), f"{name}, normalised", sources, references
    )
    return [
        normalised,
        Condition(_file_name(f"{name}-raw"), f"{name}, raw", both.sources, references, normalised),
    ]


def _file_name(label: str) -> str:
    return re.sub(r"[^\w.-]+", "-", label).strip(".-")[:100] or "set"


def _condition(label: str, rows: list[Row]) -> Condition:
    if not any(row[0].strip() for row in rows):
        raise UserError(f"{label}: has no sentences")
    sources, *references = zip(*rows, strict=True)
    return Condition(_file_name(label), label, sources, references)


def _label(spec: str) -> str:
    path = Path(spec.split(",")[0])
    is_generic = path.name.split(".")[0] in ("test", "dev", "valid") and path.parent.name
    return f"{path.parent.name}/{path.name}" if is_generic else path.name


def _read(spec: str, src: str, tgt: str, scheme: Scheme | None = None) -> Condition:
    name, path = split_name(spec)
    if scheme:
        return _condition(name or _label(path), scheme.read(Path(path)))
    with tempfile.TemporaryDirectory() as scratch:
        return _condition(
            name or _label(path), list(open_corpus(path, src, tgt, Path(scratch)).rows())
        )


def _stored(
    systems: Sequence[System], src: str, tgt: str, data: Path | None, development: bool
) -> list[Condition]:
    runs = [model.run for system in systems for model in system.models if model.run]
    folders = (
        [DataFolder(data)] if data else [run.held_out for run in runs if run.held_out.exists()]
    )
    if not folders:
        raise UserError("these systems hold no test set; give one with --test P or --data DATA")
    manifest = folders[0].read_manifest()
    if (langs := tuple(manifest["settings"][side] for side in ("src", "tgt"))) != (src, tgt):
        raise UserError(
            f"{folders[0].path}: holds {'-'.join(langs)}, but the systems are for {src}-{tgt}"
        )
    tests = [split for split in folders[0].held_out() if split != "valid"]
    if development or not tests:
        return [_condition("the development set", list(folders[0].rows("valid")))]
    return [
        _condition(_label(manifest["inputs"][split]), list(folders[0].rows(split)))
        for split in tests
    ]
