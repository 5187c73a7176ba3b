"""What systems are tested on: test sets, and noisy versions of them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..errors import UserError
from ..labelling.scheme import Scheme
from ..text.keyboards import layout_of
from ..text.misspelling import Lexicon
from ..text.noise import MOVE_WORDS, Noise, noised

CLEAN = "clean"
DEFAULT_NOISE = (
    *("typo:0.05,0.1,0.2", "swap", "keyboard", "upper", "lower", "punctuation"),
    *("word-drop", "emoji", "url:0.05"),
)


@dataclass(frozen=True)
class Condition:
    name: str  # also a file name
    label: str
    sources: Sequence[str]
    references: Sequence[Sequence[str]]
    base: "Condition | None" = None  # the same sentences without the noise
    noise: dict[str, Any] = field(default_factory=dict)  # its kind, its rate and what it changed

    @property
    def root(self) -> "Condition":
        return self.base or self

    def describe(self) -> dict[str, Any]:
        base = self.base and self.base.name
        return {"label": self.label, "lines": len(self.sources), "base": base, **self.noise}


def noisy_conditions(
    clean: Condition,
    specs: Sequence[str] | None,
    *,
    lang: str,
    seed: int,
    lexicon: Lexicon | None,
    scheme: Scheme | None = None,
) -> list[Condition]:
    """`specs` are KIND or KIND:RATE,RATE...; None gives the default set."""
    tagging = bool(scheme and scheme.is_tagging)
    if specs is None:
        specs = [spec for spec in DEFAULT_NOISE if spec != "keyboard" or layout_of(lang)]
        specs = [spec for spec in specs if not (tagging and _parse(spec)[0] in MOVE_WORDS)]
        specs += ["natural"] if lexicon else []
    conditions = {}
    for kind, rates in map(_parse, (spec for spec in specs if spec != "none")):
        if tagging and kind in MOVE_WORDS:
            raise UserError(f"--noise {kind}: adds, drops or moves words, so tags would not fit")
        for rate in rates:
            noise = Noise(kind, rate, seed=seed, lang=lang, lexicon=lexicon)
            sources = [
                noised(x, noise, tagging=tagging) if scheme else noise(x) for x in clean.sources
            ]
            name = f"{kind}-{noise.rate:g}"
            label = kind if noise.rate == 1 else f"{kind} {100 * noise.rate:g}%"
            facts = {"kind": kind, "rate": noise.rate, "changes": asdict(noise.changes)}
            conditions[name] = replace(
                clean, name=name, label=label, sources=sources, base=clean, noise=facts
            )
    return list(conditions.values())


def _parse(spec: str) -> tuple[str, Sequence[float | None]]:
    kind, _, rates = str(spec).partition(":")
    try:
        return kind.lower(), sorted(map(float, rates.split(","))) if rates else [None]
    except ValueError:
        raise UserError(f"--noise {spec}: expected KIND or KIND:RATE,RATE as in typo:0.1") from None
