"""From a run to a translator of raw lines."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from ..choices import BEAM, DEVICE, ENGINE
from ..decoding.engines import open_sentence_model
from ..decoding.line_translator import GlossarySource, LineTranslator
from ..decoding.search import Search
from ..decoding.stored_model import StoredModel
from ..errors import called_from_python

if TYPE_CHECKING:
    from ..storage.checkpoints import Checkpoint


class Translator(LineTranslator):
    def __init__(
        self,
        model: PathLike[str] | str | StoredModel,
        *,
        beam: int = BEAM,
        device: str = DEVICE,
        engine: str = ENGINE,
        as_is: bool = False,
        glossary: GlossarySource = None,
        checkpoint: "Checkpoint | None" = None,
    ) -> None:
        """Load a run's chosen model, or `checkpoint` with the run's vocabulary."""
        with called_from_python():
            if not isinstance(model, StoredModel):
                model = StoredModel.of_run(Path(model), finished=checkpoint is None)
            sentences = open_sentence_model(model, Search(beam), device, engine, checkpoint)
            super().__init__(sentences, as_is=as_is, glossary=glossary)
