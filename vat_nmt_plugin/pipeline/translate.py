"""From a run to a translator of raw lines."""

from pathlib import Path
from typing import Any

from ..choices import DEVICES as DEVICES
from ..choices import ENGINES as ENGINES
from ..corpora.plain import read_lines
from ..decoding.engines import open_decoder
from ..decoding.line_translator import GlossarySource, LineTranslator
from ..decoding.piece_model import PieceModel
from ..decoding.search import BEAM, Search
from ..decoding.stored_model import StoredModel
from ..text.unicode_form import Alphabet


class Translator(LineTranslator):
    def __init__(
        self,
        model: Path | str | StoredModel,
        *,
        beam: int = BEAM,
        device: str = "cpu",
        engine: str = "auto",
        as_is: bool = False,
        glossary: GlossarySource = None,
        checkpoint: dict[str, Any] | None = None,
    ) -> None:
        """Load a run's chosen model, or `checkpoint` with the run's vocabulary."""
        if not isinstance(model, StoredModel):
            model = StoredModel.of_run(Path(model), finished=checkpoint is None)
        pieces = (line.rpartition(" ")[0] for line in read_lines(model.dictionaries[0]))
        sentences = PieceModel(
            model.subwords,
            open_decoder(model, Search(beam), device, engine, checkpoint),
            Alphabet(pieces),
            model.copies_placeholders,
            source_tags=model.source_tag.split(),
            target_tags=model.target_tag.split(),
        )
        super().__init__(sentences, as_is=as_is, glossary=glossary)
