"""A folder of prepared data."""

from collections.abc import Iterator
from itertools import chain, count, islice, takewhile
from pathlib import Path

from ..errors import UserError
from .files import sha256, stored_lines
from .folder import Folder, hash_vocabulary
from .manifests import DataManifest


class DataFolder(Folder[DataManifest]):
    MANIFEST = "manifest.json"
    RECORD = DataManifest
    MADE_BY = "vat-nmt prepare"

    @property
    def bin(self) -> Path:
        return self.path / "bin"

    def text(self, split: str, lang: str) -> Path:
        return self.path / "text" / f"{split}.{lang}"

    def lines(self, split: str, lang: str) -> list[str]:
        return list(stored_lines(self.text(split, lang)))

    def reference(self, split: str, lang: str, number: int) -> Path:
        return self.text(split, lang if number == 1 else f"ref{number}.{lang}")

    def tokenized(self, split: str, lang: str) -> Path:
        return self.path / "tokenized" / f"{split}.{lang}"

    def rows(self, split: str) -> Iterator[tuple[str, ...]]:
        """Each source with all its references."""
        settings = self.manifest.settings
        paths = (self.reference(split, settings.tgt, number) for number in count(1))
        files = (self.text(split, settings.src), *takewhile(Path.exists, paths))
        return zip(*map(stored_lines, files), strict=True)

    def held_out(self) -> list[str]:
        return [split for split in self.manifest.pairs if split != "train"]

    def held_out_rows(self) -> Iterator[tuple[str, ...]]:
        return chain.from_iterable(map(self.rows, self.held_out()))

    def real_pair_count(self) -> int:
        manifest = self.manifest
        return manifest.synthetic.real_pairs if manifest.synthetic else manifest.pairs["train"]

    def real_pairs(self) -> Iterator[tuple[str, ...]]:
        """The training pairs without back-translated ones, and without what that repeated."""
        return islice(self.rows("train"), self.real_pair_count())

    def training_lines(self) -> Iterator[str]:
        for lang in self.manifest.settings.text_languages:
            yield from stored_lines(self.text("train", lang))

    def dictionary(self, lang: str) -> Path:
        return self.bin / f"dict.{lang}.txt"

    def vocabulary_sha256(self) -> str:
        return hash_vocabulary(self.bin, self.subwords)

    def training_sha256(self) -> str:
        """Of the files that training reads."""
        folder = self.bin if self.bin.is_dir() else self.path / "text"
        return sha256(*sorted(folder.glob("train*")))

    def is_finished(self) -> bool:
        """False if the folder is free. One that holds something else is refused."""
        if not self.exists():
            self.require_free()
        return self.exists()

    def made_otherwise(self) -> UserError:
        return UserError(
            f"{self.path}: was prepared from other text or settings; choose another --out"
        )

    def seal(self, manifest: DataManifest) -> None:
        manifest.bin_sha256 = sha256(*sorted(self.bin.iterdir()))
        self.write_manifest(manifest)
