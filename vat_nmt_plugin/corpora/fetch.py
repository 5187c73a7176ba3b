"""Finding a known corpus's parts: among the user's files, inside archives, or by downloading."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from ..errors import UserError
from .archives import is_archive, unpack
from .catalogue import Part, known_corpus
from .iwslt14 import benchmark_splits
from .locate import Corpus, corpus_of, find_files

_WIT3 = "IWSLT"


def open_known_corpus(
    name: str,
    src: str,
    tgt: str,
    scratch: Path,
    *,
    local: Sequence[Path],
    downloads: Path | None,
    mirror: str | None,
) -> tuple[list[Corpus], list[Corpus], list[Corpus]]:
    """The parts of its training set and of its development set, and its test sets."""
    known = known_corpus(name, src, tgt)
    folder = (downloads or user_cache_path("vat-nmt")) / name.removesuffix("-news")
    fetcher = Fetcher([*known.train, *known.valid, *known.tests], src, tgt, scratch)
    files = fetcher.fetch(local, folder, mirror)

    def opened(parts: list[Part]) -> list[Corpus]:
        return [corpus_of(files[part], src, tgt, verbatim=name == "iwslt14") for part in parts]

    if name != "iwslt14":
        return opened(known.train), opened(known.valid), opened(known.tests)
    train, valid, test = benchmark_splits(opened(known.train)[0], opened(known.tests), src, tgt)
    return [train], [valid], [test]


class Fetcher:
    def __init__(self, parts: Sequence[Part], src: str, tgt: str, scratch: Path) -> None:
        self.parts, self.src, self.tgt, self.scratch = parts, src, tgt, scratch
        self.found: dict[Part, list[Path]] = {}

    def fetch(
        self, local: Sequence[Path], downloads: Path, mirror: str | None
    ) -> dict[Part, list[Path]]:
        for path in local:
            if not path.exists():
                raise UserError(f"{path}: no such file or folder")
            if path.is_dir():
                self._search(_files_in(path))
            else:
                self._open(path)
        self._search(_files_in(downloads))
        # Before gigabytes are downloaded for nothing.
        for part in (part for part in self._missing() if part.page and not mirror):
            raise UserError(
                f"found no {part.prefixes[0]}.*, and its publisher has no direct link; get "
                f"{part.archives[-1]} from {part.page} in a browser and put it, or the "
                f"{part.archives[0]} inside it, in {downloads}"
            )
        while missing := self._missing():
            from .download import download

            part = missing[0]
            urls = part.urls
            if mirror:
                names = part.archive_names()[: len(urls) or 1]
                urls = tuple(f"{mirror.rstrip('/')}/{name}" for name in names)
            files = [download(url, downloads / url.rpartition("/")[2]) for url in urls]
            self._search(files)
            if part not in self.found:
                raise UserError(f"{files[0]}: holds no {part.prefixes[0]}.*; delete or replace it")
        return self.found

    def _missing(self) -> list[Part]:
        return [part for part in self.parts if part not in self.found]

    def _search(self, files: list[Path]) -> None:
        for part in self._missing():
            places = {
                file.with_name(prefix): None
                for prefix in part.prefixes
                for file in files
                if file.name.startswith(prefix) and not _of_another_release(file, part)
            }
            matches = [
                found for place in places if (found := find_files(place, self.src, self.tgt))
            ]
            # Releases share file names, so a folder with two must not give one of them by chance.
            if rivals := [m[0] for m in matches[1:] if _same_name(m[0], matches[0][0])]:
                raise UserError(
                    f"found both {matches[0][0]} and {rivals[0]}; name a narrower folder"
                )
            if matches:
                self.found[part] = matches[0]
        for file in filter(is_archive, files):
            if any(file.name in part.archive_names() for part in self._missing()):
                self._open(file)

    def _open(self, archive: Path) -> None:
        missing = self._missing()
        starts = tuple(name for part in missing for name in (*part.prefixes, *part.archive_names()))
        if not missing:
            return
        folder = Path(tempfile.mkdtemp(dir=self.scratch), archive.name)
        files = unpack(archive, folder, lambda name: name.startswith((*starts, _WIT3)))
        if archive.is_relative_to(self.scratch):
            files = [file for file in files if not is_archive(file)]  # two levels are enough
        self._search(sorted(files))


def _of_another_release(file: Path, part: Part) -> bool:
    neighbours = [path.name for path in file.parent.glob(f"{_WIT3}*")] if part.release else []
    return bool(neighbours) and not any(name.startswith(part.release) for name in neighbours)


def _same_name(one: Path, other: Path) -> bool:
    return one.name.removesuffix(".gz") == other.name.removesuffix(".gz")


def _files_in(folder: Path) -> list[Path]:
    """Not those in hidden folders, nor the text of prepared data, which has the same names."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if "manifest.json" in names and "text" in folders:
            folders.clear()
        found += [Path(parent, name) for name in names]
    return sorted(found)
