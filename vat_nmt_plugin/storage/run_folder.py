"""A run's folder."""

from pathlib import Path

from ..errors import UserError
from .data_folder import DataFolder
from .folder import Folder, hash_vocabulary
from .manifests import RunManifest


class RunFolder(Folder[RunManifest]):
    MANIFEST = "run.json"
    RECORD = RunManifest
    MADE_BY = "vat-nmt train"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def last_checkpoint(self) -> Path:
        return self.checkpoints / "checkpoint_last.pt"

    @property
    def best_checkpoint(self) -> Path:
        return self.checkpoints / "checkpoint_best.pt"

    @property
    def model(self) -> Path:
        return self.path / "model.pt"

    @property
    def held_out(self) -> DataFolder:
        """The data's manifest, with its development and test text only."""
        return DataFolder(self.path / "held-out")

    @property
    def trained_on(self) -> Path:
        """Hashes of the training lines: enough to know one again, and not to read it."""
        return self.path / "trained-on"

    @property
    def converted(self) -> Path:
        """A cache of the model in CTranslate2's format."""
        return self.path / ".converted"

    @property
    def log(self) -> Path:
        return self.path / "train.log"

    def dictionary(self, lang: str) -> Path:
        return self.path / f"dict.{lang}.txt"

    def vocabulary_sha256(self) -> str:
        return hash_vocabulary(self.path, self.subwords)

    def checked_manifest(self, finished: bool) -> RunManifest:
        """Of a run whose model is about to be used."""
        manifest = self.manifest
        if finished and not self.model.exists():
            raise UserError(
                f"{self.model}: no such file; run `vat-nmt train` again to finish the run"
            )
        recorded = manifest.run_vocabulary_sha256 or manifest.vocabulary_sha256
        if recorded and recorded != self.vocabulary_sha256():
            raise UserError(
                f"{self.path}: its dict.*.txt or subwords/ are not those it was trained with; "
                "copy them again from the prepared data"
            )
        return manifest
