"""The files that make a model, wherever it was trained. Loads no weights."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..labelling.scheme import Scheme
from ..storage.files import sha256
from ..storage.run_folder import RunFolder
from ..text.subword_folder import load_subwords
from ..text.subwords import Subwords
from ..training.schedule import number


@dataclass(frozen=True)
class StoredModel:
    checkpoint: Path
    dictionaries: tuple[Path, Path]  # source, target
    subwords: Subwords
    subword_files: tuple[Path, ...]
    run: RunFolder | None = None
    copies_placeholders: bool = False
    source_tag: str = ""  # a piece that a multilingual model wants before each source
    target_tag: str = ""  # and one that its output has to begin with

    @classmethod
    def of_run(cls, path: Path, *, finished: bool = True) -> "StoredModel":
        run, manifest = _opened(path, finished)
        if run.scheme():
            raise UserError(f"{run.path}: labels text and does not translate; see `vat-nmt label`")
        dictionaries = run.dictionary(manifest["src"]), run.dictionary(manifest["tgt"])
        subwords = load_subwords(run.subwords)
        files = tuple(sorted(run.subwords.iterdir()))
        copies = number(manifest["flags"], "copy-rate") > 0
        return cls(run.model, dictionaries, subwords, files, run, copies)

    @property
    def languages(self) -> tuple[str, str]:
        return self.subwords.src, self.subwords.tgt

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that could change a translation."""
        return sha256(self.checkpoint, *self.dictionaries, *self.subword_files)


@dataclass(frozen=True)
class StoredLabeller:
    checkpoint: Path
    scheme: Scheme
    languages: tuple[str, str]  # that of the text, and "label"
    run: RunFolder

    @classmethod
    def of_run(cls, path: Path, *, finished: bool = True) -> "StoredLabeller":
        run, manifest = _opened(path, finished)
        if not (scheme := run.scheme()):
            raise UserError(f"{run.path}: is a translation model; see `vat-nmt translate`")
        return cls(run.model, scheme, (manifest["src"], manifest["tgt"]), run)


def open_run(path: Path) -> StoredModel | StoredLabeller:
    return (StoredLabeller if RunFolder(path).scheme() else StoredModel).of_run(path)


def _opened(path: Path, finished: bool) -> tuple[RunFolder, dict[str, Any]]:
    run = RunFolder(Path(path))
    manifest = run.read_manifest()
    if finished and not run.model.exists():
        raise UserError(f"{run.model}: no such file; run `vat-nmt train` again to finish the run")
    recorded = manifest.get("run_vocabulary_sha256", manifest.get("vocabulary_sha256"))
    if recorded and recorded != run.vocabulary_sha256():
        raise UserError(
            f"{run.path}: its dict.*.txt or subwords/ are not those it was trained with; "
            "copy them again from the prepared data"
        )
    return run, manifest
