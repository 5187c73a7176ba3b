"""What attacks achieved, and its form in `attack.json`."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from msgspec.structs import asdict

from .plan import Attack

FIRST_KEY = "attack_version"

Figures = dict[str, float]


@dataclass(frozen=True)
class Outcome:
    clean: Figures
    attacks: dict[str, Figures]  # each method, and its control with random swaps
    seeds: Sequence["Outcome"] = ()  # where it is their mean

    @classmethod
    def mean_of(cls, seeds: Sequence["Outcome"]) -> "Outcome":
        if len(seeds) == 1:
            return seeds[0]
        attacks = {name: _mean([x.attacks[name] for x in seeds]) for name in seeds[0].attacks}
        return cls(_mean([seed.clean for seed in seeds]), attacks, seeds)

    def stored(self) -> dict[str, object]:
        stored: dict[str, object] = {f"clean_{name}": score for name, score in self.clean.items()}
        stored.update(self.attacks)
        if self.seeds:
            stored["seeds"] = [seed.stored() for seed in self.seeds]
        return stored


@dataclass(frozen=True)
class AttackResults:
    test_set: str
    plan: Attack
    sentences: int
    lowercase: bool
    systems: dict[str, Outcome]

    def stored(self) -> dict[str, object]:
        settings = {**asdict(self.plan), "sentences": self.sentences, "lowercase": self.lowercase}
        systems = {name: outcome.stored() for name, outcome in self.systems.items()}
        return {FIRST_KEY: 1, "test_set": self.test_set, "settings": settings, "systems": systems}


def _mean(figures: Sequence[Figures]) -> Figures:
    return {name: mean(own[name] for own in figures) for name in figures[0]}
