"""The folder in which a long command keeps its finished steps."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import UserError
from .files import exclusive
from .folder import Folder


class WorkFolder(Folder):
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
