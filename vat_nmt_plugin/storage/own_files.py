"""The files that a command writes into a folder where a user may keep others."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from ..errors import UserError
from .files import sha256, write_json, write_text


def begins_with_key(path: Path, key: str) -> bool:
    """Whether it is a JSON file as `write_json` lays one out, with that key first."""
    start = f'{{\n  "{key}"'.encode()
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(start)) == start


class OwnFiles:
    """Knows them by a hidden list of their hashes, and touches no others."""

    def __init__(self, summary: Path, first_key: str) -> None:
        """`summary` is the command's JSON file, which names `first_key` near its start."""
        self.folder = summary.parent
        self._listing = summary.with_name(f".{summary.stem}.files")
        # Folders of format version 3 have no list. There, the names that we use are our own.
        self._is_unlisted = begins_with_key(summary, first_key) and not self._listing.exists()
        self._listed: dict[str, list[str]] = {}
        if self._listing.exists():
            self._listed = json.loads(self._listing.read_bytes())

    def require_room(self, *names: str) -> None:
        for name in names:
            path = self.folder / name
            if path.exists() and not (self._is_unlisted or self._is_unchanged(name)):
                raise UserError(
                    f"{path}: was not written by this command; move it, or choose another --out"
                )

    def replace(self, texts: Mapping[str, str]) -> None:
        """Write these files in order, and remove those of an earlier call that are now stale."""
        self.require_room(*texts)
        hashes = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
        stale = [name for name in self._listed if name not in texts and self._is_unchanged(name)]
        # Listed first with both contents, so that a kill leaves no file that we do not know.
        present = (name for name in (*stale, *texts) if (self.folder / name).is_file())
        meanwhile = {name: [sha256(self.folder / name)] for name in present}
        for name, digest in hashes.items():
            meanwhile.setdefault(name, []).append(digest)
        write_json(self._listing, meanwhile)
        for name in stale:
            (self.folder / name).unlink()
        for name, text in texts.items():
            write_text(self.folder / name, text)
        self._listed = {name: [digest] for name, digest in hashes.items()}
        write_json(self._listing, self._listed)

    def _is_unchanged(self, name: str) -> bool:
        path = self.folder / name
        if not (path.is_file() and path.resolve().is_relative_to(self.folder.resolve())):
            return False
        return sha256(path) in self._listed.get(name, ())
