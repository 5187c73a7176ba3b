"""What a reader is asked for, and what it notes on the way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import UserError
from ..text.languages import closest


@dataclass
class Reading:
    src: str
    tgt: str
    columns: Sequence[str] = ()  # of the source and the target, where the user has named them
    line: int = 0  # where the latest row began, if the reader knows better than to count rows
    skipped: Counter[str] = field(default_factory=Counter)  # units that are no pair, by reason

    def sides(self, names: Sequence[str]) -> tuple[list[int], list[int]]:
        """The places of the names that mean the source's language, and the target's."""
        return closest(names, self.src, self.tgt), closest(names, self.tgt, self.src)

    def no_pairs(self, path: Path, languages: set[str]) -> UserError:
        held = ", ".join(sorted(languages)) or "no language"
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        return UserError(
            f"{path}: has no {self.src}-{self.tgt} pair; it holds {held}"
            + (f" (units: {skipped})" if skipped else "")
            + "; check --src and --tgt"
        )


def one_line(text: str) -> str:
    """A cell or segment may hold line breaks; a row cannot."""
    if text.isprintable():
        return text
    lines = text.replace("\0", "").replace("\r", "\n").split("\n")
    return " ".join(filter(None, map(str.strip, lines)))
