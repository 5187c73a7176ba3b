"""What all stored folders share: a manifest with a format version."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, TypeVar, cast

from ..errors import UserError
from .migrations import migrated
from .records import Record, parse_record, write_record


def require_free(path: Path) -> None:
    """Never write into a folder that holds something else. A killed command's draft is nothing."""
    if not path.exists():
        return
    if not path.is_dir() or any(not file.match(".*.partial") for file in path.iterdir()):
        raise UserError(f"{path}: exists and is not empty; choose another --out")


def hash_vocabulary(dictionaries: Path, subwords: Path) -> str:
    """Line ends do not count: version control may have changed them."""
    files = [*sorted(dictionaries.glob("dict.*.txt")), *sorted(subwords.glob("[!.]*"))]
    words = (word for file in files for word in file.read_bytes().split())
    return hashlib.sha256(b" ".join(words)).hexdigest()


Manifest = TypeVar("Manifest", bound=Record)


@dataclass(frozen=True)
class Folder(Generic[Manifest]):
    """It can be passed wherever a path can."""

    path: Path

    MANIFEST: ClassVar[str]
    RECORD: ClassVar[type[Record]]
    MADE_BY: ClassVar[str]

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def subwords(self) -> Path:
        return self.path / "subwords"

    def exists(self) -> bool:
        return (self.path / self.MANIFEST).is_file()

    def require_free(self) -> None:
        require_free(self.path)

    @property
    def manifest(self) -> Manifest:
        """Read anew each time."""
        file = self.path / self.MANIFEST
        if not self.exists():
            raise UserError(f"{file}: no such file; give a folder made by `{self.MADE_BY}`")
        try:
            content = json.loads(file.read_bytes())
        except ValueError as error:
            raise UserError(f"{file}: damaged manifest: {error}") from None
        record = parse_record(migrated(content, file), self.RECORD, f"{file}: damaged manifest")
        return cast(Manifest, record)

    def write_manifest(self, manifest: Manifest) -> None:
        write_record(self.path / self.MANIFEST, manifest)
