"""The files that make a translation model, wherever it was trained. Loads no weights."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import UserError
from ..storage.files import sha256
from ..storage.flags import number
from ..storage.run_folder import RunFolder
from ..text.subword_folder import load_subwords
from ..text.subwords import Subwords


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
    added_symbols: tuple[str, ...] = ()  # that its training appended to the dictionaries

    @classmethod
    def of_run(cls, path: Path, *, finished: bool = True) -> "StoredModel":
        run = RunFolder(Path(path))
        manifest = run.checked_manifest(finished)
        if manifest.scheme:
            raise UserError(f"{run.path}: labels text and does not translate; see `vat-nmt label`")
        dictionaries = run.dictionary(manifest.src), run.dictionary(manifest.tgt)
        subwords = load_subwords(run.subwords)
        files = tuple(sorted(run.subwords.iterdir()))
        copies = number(manifest.flags, "copy-rate") > 0
        return cls(run.model, dictionaries, subwords, files, run, copies)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that could change a translation."""
        return sha256(self.checkpoint, *self.dictionaries, *self.subword_files)
