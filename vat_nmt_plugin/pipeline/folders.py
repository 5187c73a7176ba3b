"""The stored formats: a folder of prepared data, and a run."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from ..corpora.plain import read_lines
from ..errors import UserError
from ..files import write_json


@dataclass(frozen=True)
class _Folder:
    path: Path

    FORMAT_VERSION: ClassVar[int]
    MANIFEST: ClassVar[str]
    MADE_BY: ClassVar[str]

    @property
    def subwords(self) -> Path:
        return self.path / "subwords"

    def exists(self) -> bool:
        return (self.path / self.MANIFEST).is_file()

    def require_free(self) -> None:
        """Never write into a folder that holds something else."""
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise UserError(f"{self.path}: exists and is not empty; choose another --out")

    def read_manifest(self) -> dict[str, Any]:
        file = self.path / self.MANIFEST
        if not self.exists():
            raise UserError(f"{file}: no such file; give a folder made by `{self.MADE_BY}`")
        try:
            manifest = json.loads(file.read_bytes())
            version = manifest["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{file}: damaged manifest: {error}") from None
        if version != self.FORMAT_VERSION:
            raise UserError(
                f"{file}: format version {version}, but this release reads version "
                f"{self.FORMAT_VERSION}; upgrade vat-nmt"
            )
        return manifest

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        write_json(self.path / self.MANIFEST, {"format_version": self.FORMAT_VERSION, **manifest})


class DataFolder(_Folder):
    FORMAT_VERSION = 1
    MANIFEST = "manifest.json"
    MADE_BY = "vat-nmt prepare"

    @property
    def bin(self) -> Path:
        return self.path / "bin"

    def text(self, split: str, lang: str) -> Path:
        return self.path / "text" / f"{split}.{lang}"

    def lines(self, split: str, lang: str) -> list[str]:
        return list(read_lines(self.text(split, lang)))

    def dictionary(self, lang: str) -> Path:
        return self.bin / f"dict.{lang}.txt"


class RunFolder(_Folder):
    FORMAT_VERSION = 1
    MANIFEST = "run.json"
    MADE_BY = "vat-nmt train"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def last_checkpoint(self) -> Path:
        return self.checkpoints / "checkpoint_last.pt"

    @property
    def model(self) -> Path:
        return self.path / "model.pt"

    @property
    def log(self) -> Path:
        return self.path / "train.log"

    def dictionary(self, lang: str) -> Path:
        return self.path / f"dict.{lang}.txt"
