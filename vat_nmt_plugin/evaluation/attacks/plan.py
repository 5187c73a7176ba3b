"""The settings of an attack."""

from pathlib import Path

from msgspec import field

from ...choices import BEAM, SEED
from ...errors import UserError, require_choice, require_count
from ...storage.records import Record
from ...text.words import Sentence

METHODS = ("pwws", "genetic", "gradient-word", "gradient-char")
DEBIAN_WORDNET = Path("/usr/share/wordnet")


class Attack(Record):
    method: list[str] = field(default_factory=lambda: ["pwws"])
    sentences: int = 200
    budget: float = 0.2
    wordnet: Path | None = None
    synonyms: Path | None = None
    language_model: str | None = None
    population: int = 60
    generations: int = 20
    seed: int = SEED
    beam: int = BEAM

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
