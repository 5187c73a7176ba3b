"""A run that labels text, as the code that is shared with translation sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UserError
from ..storage.files import sha256
from ..storage.run_folder import RunFolder
from .task import LabellingTask

if TYPE_CHECKING:
    from ..objectives.saliency import Influence
    from ..storage.checkpoints import Checkpoint
    from .attack_target import LabelTarget
    from .line_labeller import LineLabeller


@dataclass(frozen=True)
class StoredLabeller:
    """What needs torch is imported on demand."""

    run: RunFolder
    task: LabellingTask

    lowercases = False

    @classmethod
    def of_run(cls, path: Path, *, finished: bool = True) -> "StoredLabeller":
        run = RunFolder(Path(path))
        manifest = run.checked_manifest(finished)
        if not manifest.scheme:
            raise UserError(f"{run.path}: is a translation model; see `vat-nmt translate`")
        return cls(run, LabellingTask.of(manifest.scheme, manifest.src))

    @property
    def checkpoint(self) -> Path:
        return self.run.model

    @property
    def fingerprint(self) -> str:
        files = self.checkpoint, *sorted(self.run.subwords.iterdir())
        return f"{sha256(*files)} {self.task.scheme}"

    def predictor(
        self, decoding: object, checkpoint: "Checkpoint | None" = None
    ) -> Callable[[Sequence[str]], list[str]]:
        return self._loaded(checkpoint).label

    def attack_target(self, beam: int, lowercase: bool) -> "LabelTarget":
        from .attack_target import LabelTarget

        return LabelTarget(self._loaded())

    def influence(self, sentence: str, parts: int) -> "Influence":
        from .saliency import label_influence

        return label_influence(self._loaded(), sentence, parts)

    def _loaded(self, checkpoint: "Checkpoint | None" = None) -> "LineLabeller":
        from .line_labeller import LineLabeller

        return LineLabeller(self.run, self.task.scheme, checkpoint)
