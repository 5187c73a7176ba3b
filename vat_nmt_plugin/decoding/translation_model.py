"""A stored translation model, as the code that is shared with labelling sees it."""

from typing import TYPE_CHECKING

from ..evaluation.task import Decoding, Predict
from ..evaluation.translation_task import TranslationTask
from .engines import open_sentence_model
from .line_translator import LineTranslator
from .search import Search
from .stored_model import StoredModel

if TYPE_CHECKING:
    from ..evaluation.attacks.target import Target
    from ..objectives.saliency import Influence
    from ..storage.checkpoints import Checkpoint


class TranslationModel:
    """What needs torch is imported on demand."""

    def __init__(self, stored: StoredModel) -> None:
        self.stored, self.checkpoint, self.run = stored, stored.checkpoint, stored.run
        self.task = TranslationTask(stored.subwords.src, stored.subwords.tgt)
        self.lowercases = stored.subwords.lowercases

    @property
    def fingerprint(self) -> str:
        return f"{self.stored.fingerprint} {self.stored.copies_placeholders}"

    def predictor(self, decoding: Decoding, checkpoint: "Checkpoint | None" = None) -> Predict:
        model = open_sentence_model(
            self.stored, Search(decoding.beam), decoding.device, decoding.engine, checkpoint
        )
        return LineTranslator(model, as_is=decoding.as_is, glossary=decoding.glossary).translate

    def attack_target(self, beam: int, lowercase: bool) -> "Target":
        from .attack_target import TranslationTarget

        return TranslationTarget(self.stored, beam=beam, lowercase=lowercase)

    def influence(self, sentence: str, parts: int) -> "Influence":
        from .saliency import translation_influence

        return translation_influence(self.stored, sentence, parts)
