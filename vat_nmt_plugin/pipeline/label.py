"""From a run to a classifier or tagger of raw lines."""

from pathlib import Path

from ..labelling.line_labeller import LineLabeller
from ..labelling.stored_labeller import StoredLabeller
from ..storage.checkpoints import Checkpoint


class Predictor(LineLabeller):
    def __init__(self, run: Path | str, checkpoint: Checkpoint | None = None) -> None:
        """Load a run's chosen model, or `checkpoint` with the run's vocabulary."""
        stored = StoredLabeller.of_run(Path(run), finished=checkpoint is None)
        super().__init__(stored.run, stored.task.scheme, checkpoint)
