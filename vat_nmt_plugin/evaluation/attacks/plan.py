"""The settings of an attack."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import UserError, require_choice, require_count
from ...text.words import Sentence

METHODS = ("pwws", "genetic", "gradient-word", "gradient-char")
DEBIAN_WORDNET = Path("/usr/share/wordnet")


@dataclass(frozen=True)
class Attack:
    method: Sequence[str] = ("pwws",)
    sentences: int = 200
    budget: float = 0.2
    wordnet: Path | None = None
    synonyms: Path | None = None
    language_model: str | None = None
    population: int = 60
    generations: int = 20
    seed: int = 1
    beam: int = 5

    def __post_init__(self) -> None:
        for method in self.method:
            require_choice("method", method, METHODS)
        for name in ("sentences", "population", "generations", "beam"):
            require_count(name, getattr(self, name))
        if not (isinstance(self.budget, int | float) and 0 < self.budget <= 1):
            raise UserError(
                f"--budget is a share of the words, above 0 and up to 1, not {self.budget}"
            )
        if self.wordnet and self.synonyms:
            raise UserError("give --wordnet or --synonyms, not both")

    def words_allowed(self, sentence: Sentence) -> int:
        return max(1, int(self.budget * len(sentence.words) + 1e-9))
