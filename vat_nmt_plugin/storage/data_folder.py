"""A folder of prepared data."""

from collections.abc import Iterator
from itertools import chain, count, islice, takewhile
from pathlib import Path
from typing import Any

from ..corpora.plain import Row, read_lines
from ..errors import UserError
from .files import sha256
from .folder import Folder, hash_vocabulary


class DataFolder(Folder):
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
        return hash_vocabulary(self.bin, self.subwords)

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
