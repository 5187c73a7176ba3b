"""The files that make a translation model, wherever it was trained. Loads no weights."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import UserError
from ..files import sha256
from ..text.subwords import Subwords, load_subwords
from .folders import RunFolder


@dataclass(frozen=True)
class StoredModel:
    checkpoint: Path
    dictionaries: tuple[Path, Path]  # source, target
    subwords: Subwords
    subword_files: tuple[Path, ...]
    run: RunFolder | None = None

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
        return cls(run.model, dictionaries, subwords, tuple(sorted(run.subwords.iterdir())), run)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that could change a translation."""
        return sha256(self.checkpoint, *self.dictionaries, *self.subword_files)
