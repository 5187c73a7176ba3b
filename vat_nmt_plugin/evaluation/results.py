"""Every figure of a report, as `results.json` holds it."""

from msgspec import field

from ..storage.records import Record
from ..storage.training_log import TrainingLog
from ..text.noise import Changes

FIRST_KEY = "report_version"


class Gap(Record, omit_defaults=True):
    """A score less the baseline's, with its 95% interval."""

    score: float
    low: float
    high: float
    p: float
    p_holm: float | None = None  # corrected for the other conditions

    @property
    def corrected_p(self) -> float:
        return self.p if self.p_holm is None else self.p_holm


class Estimate(Record, omit_defaults=True):
    """A score with its 95% interval. With several training seeds it is their mean."""

    score: float
    low: float
    high: float
    seeds: list[float] | None = None
    sd: float | None = None
    versus: Gap | None = None


class FaultCount(Record):
    count: int
    of: int


class Scores(Record, omit_defaults=True):
    """Of one system under one condition. Each task fills those that it measures."""

    bleu: Estimate | None = None
    chrf: Estimate | None = None
    chrf_plus_plus: Estimate | None = field(default=None, name="chrf++")
    f1: Estimate | None = None
    accuracy: Estimate | None = None
    robust: Estimate | None = None  # the percentage of the score without noise that is kept
    consis: float | None = None
    tokenized_bleu: float | None = None
    tokenized_lowercase_bleu: float | None = None
    faults: dict[str, FaultCount] | None = None

    def of(self, metric: str) -> Estimate | None:
        return getattr(self, metric.replace("+", "_plus"))

    def set(self, metric: str, estimate: Estimate) -> None:
        setattr(self, metric.replace("+", "_plus"), estimate)

    def versus(self, metric: str) -> Gap | None:
        estimate = self.of(metric)
        return estimate.versus if estimate else None


class SystemResults(Record):
    conditions: dict[str, Scores]
    overall: Scores  # means over the added noises
    runs: int = 1
    training: list[TrainingLog] = field(default_factory=list)
    optimizers: list[str] = field(default_factory=list)


class ConditionFacts(Record, omit_defaults=True):
    label: str
    lines: int
    base: str | None  # the condition with the same sentences and no noise
    seen_in_training: int = 0  # lines that were left out for that reason
    kind: str | None = None
    rate: float | None = None
    changes: Changes | None = None


class Output(Record, omit_defaults=True):
    system: str
    text: str
    chrf: float | None = None
    accuracy: float | None = None


class Example(Record):
    condition: str
    line: int
    source: list[tuple[str, str]]  # stretches that are "same", "changed" or "lost"
    reference: str
    translations: list[Output]


class Answer(Record):
    headline: str
    details: list[str]


class Settings(Record):
    beam: int
    resamples: int
    seed: int
    as_is: bool


class Results(Record, kw_only=True):
    report_version: int = 1
    src: str
    tgt: str
    test_set: str
    baseline: str
    settings: Settings
    metric: str
    signatures: dict[str, str]
    conditions: dict[str, ConditionFacts]
    systems: dict[str, SystemResults]
    examples: list[Example]
    answers: list[Answer] = field(default_factory=list)

    def score(self, system: str, condition: str = "clean", metric: str | None = None) -> float:
        """By the report's main metric, unless another is named."""
        estimate = self.systems[system].conditions[condition].of(metric or self.metric)
        if estimate is None:
            raise KeyError(metric)
        return estimate.score
