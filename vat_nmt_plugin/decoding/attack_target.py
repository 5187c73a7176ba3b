"""A translation model under attack."""

from collections.abc import Sequence
from functools import cached_property

from ..evaluation.attacks.success import attack_scores
from ..evaluation.metrics import bleu
from ..evaluation.task import Lines
from ..text.words import Sentence
from .engines import open_sentence_model
from .line_translator import LineTranslator
from .reference_loss import ReferenceLoss
from .search import Search
from .stored_model import StoredModel


class TranslationTarget(ReferenceLoss):
    is_often_sorted = False

    def __init__(self, stored: StoredModel, *, beam: int, lowercase: bool) -> None:
        super().__init__(stored)
        self._stored, self._beam, self._lowercase = stored, beam, lowercase

    @cached_property
    def _translator(self) -> LineTranslator:
        return LineTranslator(open_sentence_model(self._stored, Search(self._beam)))

    def outputs(self, sources: Lines) -> list[str]:
        return self._translator.translate(sources)

    def sentence(self, source: str) -> Sentence:
        return Sentence.of(source)

    def scores(self, outputs: Lines, references: Sequence[Lines]) -> dict[str, float]:
        score = bleu(outputs, *references, lowercase=self._lowercase, lang=self.subwords.tgt)
        return {"bleu": score.score}

    def damage(self, texts: Sequence[Lines], references: Sequence[Lines]) -> dict[str, float]:
        return attack_scores(*texts, *references, lowercase=self._lowercase, lang=self.subwords.tgt)
