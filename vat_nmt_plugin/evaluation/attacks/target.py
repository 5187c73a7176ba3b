"""A model under attack: what a search may ask of it, and how the outcome is scored."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable

from numpy import ndarray

from ...text.words import Sentence
from .search import Swaps

Lines = Sequence[str]


class Target(Protocol):
    goal: float  # a loss at which the search may stop
    is_often_sorted: bool  # its test files are, so their first lines are no fair sample

    def workers(self) -> AbstractContextManager[Executor]: ...

    def fits(self, source: str, reference: str, /) -> bool: ...

    def sentence(self, source: str) -> Sentence:
        """The words that are open to attack."""

    def __call__(self, reference: str, sources: Lines) -> list[float]:
        """The loss that an attack raises."""

    def word_vectors(self, words: Lines) -> ndarray: ...

    def outputs(self, sources: Lines) -> list[str]: ...

    def scores(self, outputs: Lines, references: Sequence[Lines]) -> dict[str, float]: ...

    def damage(self, texts: Sequence[Lines], references: Sequence[Lines]) -> dict[str, float]:
        """`texts`: the sources before and after the attack, then the outputs before and after."""


@runtime_checkable
class HasGradient(Protocol):
    def gains(
        self, sentence: Sentence, reference: str, swaps: Swaps, moves: Sequence[tuple[int, str]]
    ) -> list[float]:
        """How much each further swap should raise the loss, to first order in the embeddings."""
