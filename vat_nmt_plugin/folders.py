"""The stored formats: a folder of prepared data, and a run."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count, islice, takewhile
from pathlib import Path
from typing import Any, ClassVar

from .corpora.label_scheme import Scheme
from .corpora.plain import Row, read_lines
from .errors import UserError
from .files import exclusive, sha256, write_json


def require_free(path: Path) -> None:
    """Never write into a folder that holds something else. A killed command's draft is nothing."""
    if path.exists() and (not path.is_dir() or {*path.iterdir()} - {*path.glob(".*.partial")}):
        raise UserError(f"{path}: exists and is not empty; choose another --out")


def _vocabulary_sha256(dictionaries: Path, subwords: Path) -> str:
    """Line ends do not count: version control may have changed them."""
    files = [*sorted(dictionaries.glob("dict.*.txt")), *sorted(subwords.glob("[!.]*"))]
    words = (word for file in files for word in file.read_bytes().split())
    return hashlib.sha256(b" ".join(words)).hexdigest()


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


class DataFolder(_Folder):
    FORMAT_VERSION = 3
    MANIFEST = "manifest.json"
    MADE_BY = "vat-nmt prepare"

    @property
    def bin(self) -> Path:
        return self.path / "bin"

    def text(self, split: str, lang: str) -> Path:
        return self.path / "text" / f"{split}.{lang}"

    def lines(self, split: str, lang: str) -> list[str]:
        return list(read_lines(self.text(split, lang)))

    def reference(self, split: str, lang: str, number: int) -> Path:
        return self.text(split, lang if number == 1 else f"ref{number}.{lang}")

    def tokenized(self, split: str, lang: str) -> Path:
        return self.path / "tokenized" / f"{split}.{lang}"

    def rows(self, split: str) -> Iterator[Row]:
        """Each source with all its references."""
        settings = self.read_manifest()["settings"]
        paths = (self.reference(split, settings["tgt"], number) for number in count(1))
        files = (self.text(split, settings["src"]), *takewhile(Path.exists, paths))
        return zip(*map(read_lines, files), strict=True)

    def held_out(self) -> list[str]:
        return [split for split in self.read_manifest()["pairs"] if split != "train"]

    def held_out_rows(self) -> Iterator[Row]:
        return chain.from_iterable(map(self.rows, self.held_out()))

    def real_pair_count(self) -> int:
        manifest = self.read_manifest()
        return manifest.get("synthetic", {}).get("real_pairs", manifest["pairs"]["train"])

    def real_pairs(self) -> Iterator[Row]:
        """The training pairs once each, without back-translated ones."""
        return islice(self.rows("train"), self.real_pair_count())

    def dictionary(self, lang: str) -> Path:
        return self.bin / f"dict.{lang}.txt"

    def vocabulary_sha256(self) -> str:
        return _vocabulary_sha256(self.bin, self.subwords)

    def training_sha256(self) -> str:
        folder = self.path / "text" if self.scheme() else self.bin
        return sha256(*sorted(folder.glob("train*")))

    def is_made_from(self, identity: dict[str, Any]) -> bool:
        """True if the folder is finished, False if it is free. Anything else in it is refused."""
        if not self.exists():
            self.require_free()
            return False
        manifest = self.read_manifest()
        if any(manifest.get(key) != value for key, value in identity.items()):
            raise UserError(
                f"{self.path}: was prepared from other text or settings; choose another --out"
            )
        return True

    def seal(self, manifest: dict[str, Any]) -> None:
        self.write_manifest({**manifest, "bin_sha256": sha256(*sorted(self.bin.iterdir()))})

    def identity(self) -> dict[str, Any]:
        """Equal for two folders only if they hold the same data."""
        manifest = self.read_manifest()
        return {k: manifest[k] for k in ("settings", "input_sha256", "bin_sha256") if k in manifest}


class RunFolder(_Folder):
    FORMAT_VERSION = 3
    MANIFEST = "run.json"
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
    def converted(self) -> Path:
        """A cache of the model in CTranslate2's format."""
        return self.path / ".converted"

    @property
    def log(self) -> Path:
        return self.path / "train.log"

    def dictionary(self, lang: str) -> Path:
        return self.path / f"dict.{lang}.txt"

    def vocabulary_sha256(self) -> str:
        return _vocabulary_sha256(self.path, self.subwords)


class WorkFolder(_Folder):
    """The finished steps of a long command, which serve only the request that began them."""

    FORMAT_VERSION = 1
    MANIFEST = "work.json"
    MADE_BY = "vat-nmt backtranslate"

    @contextmanager
    def claimed(self, request: dict[str, Any]) -> Iterator[None]:
        if not self.exists():
            self.require_free()
            self.write_manifest({"request": request})
        with exclusive(self.path):
            if self.read_manifest()["request"] != request:
                if any(self.path.glob("*/*.source")) or any(self.path.glob("*/*/*.pt")):
                    raise UserError(
                        f"{self.path}: holds work done with other input or settings; repeat the "
                        "first command, delete that folder, or choose another --out"
                    )
                # Nothing costly was done yet, as when the first command was refused.
                for folder in filter(Path.is_dir, self.path.iterdir()):
                    shutil.rmtree(folder)
                self.write_manifest({"request": request})
            yield
