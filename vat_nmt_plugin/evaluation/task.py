"""What translation and labelling have in common. All shared code goes through these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..choices import BEAM, DEVICE, ENGINE
from ..corpora.plain import Row
from ..storage.run_folder import RunFolder

if TYPE_CHECKING:
    from numpy import ndarray

    from ..objectives.saliency import Influence
    from ..storage.checkpoints import Checkpoint
    from .attacks.target import Target

Lines = Sequence[str]
Predict = Callable[[Lines], list[str]]


class Scorer(Protocol):
    """One metric against one set of references."""

    signature: str

    def statistics(self, outputs: Sequence[Lines]) -> "ndarray":
        """[outputs, segments, counts]. Any sum of segments is the statistics of that corpus."""

    def scores(self, sums: "ndarray") -> "ndarray":
        """One score for each row of statistics."""


class Task(Protocol):
    """What is read, and how an answer is scored."""

    @property
    def languages(self) -> tuple[str, str]: ...

    @property
    def metrics(self) -> Sequence[str]:
        """The first is the one that verdicts and shares are about."""

    @property
    def sentence_metric(self) -> str: ...

    def obstacle(self, kind: str) -> str:
        """Why a kind of noise, a method of attack or a flag does not apply; "" if it does."""

    def difference(self, other: object) -> str:
        """Why its models cannot be compared with those of another task; "" if they can."""

    def read(self, name: str, columns: Sequence[str]) -> list[Row]:
        """A test set."""

    def noised(self, source: str, noise: Callable[[str], str]) -> str: ...

    def scorer(self, metric: str, references: Sequence[Lines], lowercase: bool) -> Scorer: ...


@dataclass(frozen=True)
class Decoding:
    beam: int = BEAM
    engine: str = ENGINE
    device: str = DEVICE
    as_is: bool = False
    glossary: Path | None = None


class Model(Protocol):
    """A stored model, whose weights are loaded when they are due."""

    @property
    def task(self) -> Task: ...

    @property
    def checkpoint(self) -> Path: ...

    @property
    def run(self) -> RunFolder | None: ...

    @property
    def fingerprint(self) -> str:
        """Changes with anything in its files that could change an answer."""

    @property
    def lowercases(self) -> bool:
        """Such a model cannot write capitals, so it is scored without regard to case."""

    def predictor(self, decoding: Decoding, checkpoint: "Checkpoint | None" = None) -> Predict:
        """From raw lines to answers, by the stored weights or those of `checkpoint`."""

    def attack_target(self, beam: int, lowercase: bool) -> "Target": ...

    def influence(self, sentence: str, parts: int) -> "Influence": ...
