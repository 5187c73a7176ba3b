"""The folder in which a long command keeps its finished steps."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import UserError
from .files import exclusive
from .folder import Folder
from .manifests import Backtranslation, WorkManifest


class WorkFolder(Folder[WorkManifest]):
    """The finished steps of a long command, which serve only the request that began them."""

    MANIFEST = "work.json"
    RECORD = WorkManifest
    MADE_BY = "vat-nmt backtranslate"

    @contextmanager
    def claimed(self, request: Backtranslation) -> Iterator[None]:
        if not self.exists():
            self.require_free()
            self.write_manifest(WorkManifest(request=request))
        with exclusive(self.path):
            if self.manifest.request != request:
                self._start_again(request)
            yield

    def _start_again(self, request: Backtranslation) -> None:
        """Only while nothing costly is done, as when the first command was refused."""
        if any(self.path.glob("*/*.source")) or any(self.path.glob("*/*/*.pt")):
            raise UserError(
                f"{self.path}: holds work done with other input or settings; repeat the "
                "first command, delete that folder, or choose another --out"
            )
        for name in ("shards", "reverse-data", "reverse", "jobs"):
            shutil.rmtree(self.path / name, ignore_errors=True)
        self.write_manifest(WorkManifest(request=request))
