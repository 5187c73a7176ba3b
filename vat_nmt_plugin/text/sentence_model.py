"""What the text path asks of a model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from .unicode_form import Alphabet


class Translation(NamedTuple):
    text: str
    score: float  # the mean natural logarithm of its pieces' probabilities


class Question(NamedTuple):
    """How likely each stretch of `target` is, given each of the `sources`."""

    sources: Sequence[str]
    target: str
    ends: Sequence[int]  # of the stretches, in characters


class Found(Protocol):
    """A search's results for one sentence, the best first."""

    @property
    def seems_cut_short(self) -> bool: ...

    def best(self, count: int | None = None) -> list[Translation]:
        """Different ones, up to `count` of them."""


class SentenceModel(Protocol):
    src: str
    tgt: str
    alphabet: Alphabet
    copies_signs: bool

    def fits(self, sentence: str) -> bool: ...

    def translate(self, sentences: Sequence[str]) -> Sequence[Found]: ...

    def log_probabilities(self, questions: Sequence[Question]) -> list[np.ndarray | None]:
        """[sources, stretches] for each question, or None if it is too long to answer."""
