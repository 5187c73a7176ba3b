"""Which training pairs are dropped, and why. Development and test pairs never come here."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .plain import Row

# Longer pairs are mostly misaligned, and attention's memory grows with the square.
MAX_PIECES = 250
MAX_RATIO = 3.0
_SHORTEST_COMPARED = 5  # "Ja." for "Yes, that is right." is no misalignment

_LONE_TAG = re.compile(r"\s*<[^<>]*>\s*")


def fingerprint(line: str) -> int:
    """Equal for lines that differ only in letter case and spacing, as tokenised ones do."""
    folded = line.casefold()  # a printable line has no other white space than the plain one
    return hash(folded.replace(" ", "") if line.isprintable() else "".join(folded.split()))


@dataclass(frozen=True)
class Limits:
    clean: bool = True  # False: only pairs that cannot be trained on are dropped
    max_length: int = MAX_PIECES
    max_ratio: float = MAX_RATIO


class Cleaner:
    def __init__(self, limits: Limits, held_out: Iterable[Row]) -> None:
        self.limits = limits
        reasons = ("empty", "markup", "overlap", "duplicate", "too_long", "ratio")
        self.dropped = dict.fromkeys(reasons if limits.clean else ("empty", "too_long"), 0)
        self.sources: set[int] = set()
        self.targets: set[int] = set()
        for source, *references in held_out:
            self.sources.add(fingerprint(source))
            self.targets.update(map(fingerprint, references))

    def by_text(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The checks that need no subwords, and so keep the dropped text out of the vocabulary."""
        seen: set[int] = set()  # 64-bit hashes: a tenth of the memory of the text
        for source, target, *_ in rows:
            if not (source.strip() and target.strip()):
                self.dropped["empty"] += 1
            elif not self.limits.clean:
                yield source, target
            elif _LONE_TAG.fullmatch(source) or _LONE_TAG.fullmatch(target):
                self.dropped["markup"] += 1
            elif fingerprint(source) in self.sources or fingerprint(target) in self.targets:
                self.dropped["overlap"] += 1
            elif (key := hash((source.strip(), target.strip()))) in seen:
                self.dropped["duplicate"] += 1
            else:
                seen.add(key)
                yield source, target

    def keeps_lengths(self, source_pieces: int, target_pieces: int) -> bool:
        shorter, longer = sorted((source_pieces, target_pieces))
        if not shorter:
            reason = "empty"
        elif longer > self.limits.max_length:
            reason = "too_long"
        elif self.limits.clean and longer > self.limits.max_ratio * max(
            shorter, _SHORTEST_COMPARED
        ):
            reason = "ratio"
        else:
            return True
        self.dropped[reason] += 1
        return False
