"""What systems are tested on: test sets, and noisy versions of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import UserError
from ..text.languages import sentence_space
from ..text.misspelling import Lexicon
from ..text.noise import JOIN, Noise, kinds_for
from .results import ConditionFacts
from .task import Lines, Task

CLEAN = "clean"
DEFAULT_NOISE = (
    *("typo:0.05,0.1,0.2", "swap", "keyboard", "upper", "lower", "punctuation", "word-drop"),
    *("digraphs", "lost-space", "stretch", "look-alike", "homophone", "kana", "width"),
    *("emoji", "url:0.05", "items", "unicode", JOIN),
)


@dataclass(frozen=True)
class Condition:
    name: str  # also a file name
    label: str
    sources: Lines
    references: Sequence[Lines]
    base: "Condition | None" = None  # the same sentences without the noise
    noise: Noise | None = None
    seen: frozenset[int] = frozenset()  # the places of lines that were left out, as trained on

    @property
    def root(self) -> "Condition":
        return self.base or self

    def facts(self) -> ConditionFacts:
        facts = ConditionFacts(self.label, len(self.sources), self.base.name if self.base else None)
        if self.noise:
            facts.kind, facts.rate = self.noise.kind, self.noise.rate
            facts.changes = self.noise.changes
        elif not self.base:
            facts.seen_in_training = len(self.seen)
        return facts


def noisy_conditions(
    clean: Condition, specs: Sequence[str] | None, task: Task, seed: int, lexicon: Lexicon | None
) -> list[Condition]:
    """`specs` are KIND or KIND:RATE,RATE...; None gives the default kinds that fit the language."""
    lang = task.languages[0]
    if specs is None:
        fitting = {kind for kind in kinds_for(lang) if not task.obstacle(kind)}
        specs = [spec for spec in DEFAULT_NOISE if spec.partition(":")[0] in fitting]
        specs += ["natural"] if lexicon else []
    conditions = {}
    for kind, rates in (_parse(spec) for spec in specs if spec != "none"):
        if obstacle := task.obstacle(kind):
            raise UserError(f"--noise {kind}: {obstacle}")
        for rate in rates:
            noise = Noise(kind, rate, seed=seed, lang=lang, lexicon=lexicon)
            condition = _with_noise(clean, noise, task)
            conditions[condition.name] = condition
    return list(conditions.values())


def _with_noise(clean: Condition, noise: Noise, task: Task) -> Condition:
    name = f"{noise.kind}-{noise.rate:g}"
    label = noise.kind if noise.rate == 1 else f"{noise.kind} {100 * noise.rate:g}%"
    if noise.kind != JOIN:
        sources = [task.noised(source, noise) for source in clean.sources]
        return replace(clean, name=name, label=label, sources=sources, base=clean, noise=noise)
    # Longer segments score differently, so these have no base to be a share of.
    groups = noise.groups(len(clean.sources))
    space = sentence_space(task.languages[1])
    references = [[space.join(lines[group]) for group in groups] for lines in clean.references]
    return Condition(name, label, list(noise.apply(clean.sources)), references, noise=noise)


def _parse(spec: str) -> tuple[str, Sequence[float | None]]:
    kind, _, rates = spec.partition(":")
    try:
        return kind.lower(), sorted(map(float, rates.split(","))) if rates else [None]
    except ValueError:
        raise UserError(f"--noise {spec}: expected KIND or KIND:RATE,RATE as in typo:0.1") from None
