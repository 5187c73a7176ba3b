"""What all stored folders share: a manifest with a format version."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from ..errors import UserError
from ..labelling.scheme import Scheme
from .files import write_json


def require_free(path: Path) -> None:
    """Never write into a folder that holds something else. A killed command's draft is nothing."""
    if path.exists() and (not path.is_dir() or {*path.iterdir()} - {*path.glob(".*.partial")}):
        raise UserError(f"{path}: exists and is not empty; choose another --out")


def hash_vocabulary(dictionaries: Path, subwords: Path) -> str:
    """Line ends do not count: version control may have changed them."""
    files = [*sorted(dictionaries.glob("dict.*.txt")), *sorted(subwords.glob("[!.]*"))]
    words = (word for file in files for word in file.read_bytes().split())
    return hashlib.sha256(b" ".join(words)).hexdigest()


@dataclass(frozen=True)
class Folder:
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
        require_free(self.path)

    def read_manifest(self) -> dict[str, Any]:
        file = self.path / self.MANIFEST
        if not self.exists():
            raise UserError(f"{file}: no such file; give a folder made by `{self.MADE_BY}`")
        try:
            manifest = json.loads(file.read_bytes())
            version = manifest["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{file}: damaged manifest: {error}") from None
        if version not in range(1, self.FORMAT_VERSION + 1):
            raise UserError(
                f"{file}: format version {version}, but this release reads up to version "
                f"{self.FORMAT_VERSION}; upgrade vat-nmt"
            )
        return manifest

    def scheme(self) -> Scheme | None:
        """The labels of a classifier or tagger; None for translation."""
        stored = self.read_manifest().get("scheme")
        return Scheme(**stored) if stored else None

    def write_manifest(self, manifest: dict[str, Any]) -> None:
        write_json(self.path / self.MANIFEST, {"format_version": self.FORMAT_VERSION, **manifest})
