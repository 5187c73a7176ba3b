"""The settings of an evaluation."""

from pathlib import Path

from msgspec import field

from ..choices import BEAM, DEVICE, DEVICES, ENGINE, ENGINES, SEED
from ..errors import require_choice, require_count
from ..storage.records import Record
from .task import Decoding


class TestChoice(Record, kw_only=True):
    """Which sentences systems are tested on."""

    data: Path | None = None
    test: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    development: bool = False
    keep_seen: bool = False


class Evaluation(TestChoice, kw_only=True):
    baseline: str | None = None  # None: the system named baseline, or else the first
    domain: list[str] = field(default_factory=list)
    natural: list[str] = field(default_factory=list)
    noise: list[str] | None = None  # None: the default kinds
    lexicon: Path | None = None
    lowercase: bool = False
    seed: int = SEED
    resamples: int = 1000
    beam: int = BEAM
    engine: str = ENGINE
    device: str = DEVICE
    as_is: bool = False
    glossary: Path | None = None
    cache: Path | None = None

    def __post_init__(self) -> None:
        require_count("beam", self.beam)
        require_count("resamples", self.resamples)
        require_choice("engine", self.engine, ENGINES)
        require_choice("device", self.device, DEVICES)

    def decoding(self) -> Decoding:
        return Decoding(self.beam, self.engine, self.device, self.as_is, self.glossary)
