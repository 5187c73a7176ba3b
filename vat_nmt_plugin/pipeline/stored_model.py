"""The files that make a translation model, wherever it was trained. Loads no weights."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import UserError
from ..files import sha256
from ..text.subwords import Subwords, load_subwords
from .folders import RunFolder
from .schedule import number


@dataclass(frozen=True)
class StoredModel:
    checkpoint: Path
    dictionaries: tuple[Path, Path]  # source, target
    subwords: Subwords
    subword_files: tuple[Path, ...]
    run: RunFolder | None = None
    copies_placeholders: bool = False

    @classmethod
    def of_run(cls, path: Path, *, finished: bool = True) -> "StoredModel":
        run = RunFolder(Path(path))
        manifest = run.read_manifest()
        if finished and not run.model.exists():
            raise UserError(
                f"{run.model}: no such file; run `vat-nmt train` again to finish the run"
            )
        dictionaries = run.dictionary(manifest["src"]), run.dictionary(manifest["tgt"])
        subwords = load_subwords(run.subwords)
        if (recorded := manifest.get("vocabulary_sha256")) and recorded != run.vocabulary_sha256():
            raise UserError(
                f"{run.path}: its dict.*.txt or subwords/ are not those it was trained with; "
                "copy them again from the prepared data"
            )
        files = tuple(sorted(run.subwords.iterdir()))
        copies = number(manifest["flags"], "copy-rate") > 0
        return cls(run.model, dictionaries, subwords, files, run, copies)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that could change a translation."""
        return sha256(self.checkpoint, *self.dictionaries, *self.subword_files)
