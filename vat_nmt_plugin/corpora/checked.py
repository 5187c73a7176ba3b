"""A corpus as it enters prepared data: in one Unicode form, and with its sides in line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from ..errors import UserError
from ..text.unicode_form import canonical
from .locate import Corpus
from .misalignment import Stretch, misaligned_stretches
from .plain import Row
from .spool import Spool

_MOST_DOUBTS = 10  # that are reported for one corpus


@dataclass
class Checker:
    src: str
    tgt: str
    misaligned: str  # one of MISALIGNED
    scratch: Path
    doubts: list[str] = field(default_factory=list)
    dropped: int = 0

    def checked(self, corpus: Corpus, *, verbatim: bool = False) -> Spool:
        """A test set stays `verbatim`, so that its scores compare with those of other people."""
        rows = Spool(_rows(corpus, verbatim), self.scratch)
        stretches = misaligned_stretches(rows, self.src, self.tgt)
        if self.misaligned == "drop" and stretches:
            kept = Spool(_outside(rows, stretches), self.scratch)
            self.dropped += len(rows) - len(kept)
            if not len(kept):
                raise UserError(f"{_described(corpus, stretches[0])}, so no pair is left")
            return kept
        serious = [stretch for stretch in stretches if stretch.is_serious(len(rows))]
        if self.misaligned == "stop" and serious:
            raise UserError(
                f"{_described(corpus, serious[0])}; mend the corpus, or pass --misaligned drop to "
                "leave such pairs out, or --misaligned keep if they are right"
            )
        longest = sorted(stretches, key=lambda stretch: stretch.start - stretch.end)[:_MOST_DOUBTS]
        self.doubts += [_described(corpus, stretch) for stretch in sorted(longest)]
        return rows


def _rows(corpus: Corpus, verbatim: bool) -> Iterator[Row]:
    has_text = False
    for row in tqdm(corpus.rows(), "reading", unit=" pairs", disable=None, leave=False):
        has_text = has_text or all(map(str.strip, row[:2]))
        yield row if verbatim else (canonical(row[0]).strip(), canonical(row[1]).strip())
    if not has_text:
        raise UserError(f"{corpus.name}: no line has text on both sides")


def _outside(rows: Spool, stretches: list[Stretch]) -> Iterator[Row]:
    is_bad = bytearray(len(rows))
    for start, end, _ in stretches:
        is_bad[start:end] = b"\1" * (end - start)
    return (row for row, bad in zip(rows, is_bad, strict=True) if not bad)


def _described(corpus: Corpus, stretch: Stretch) -> str:
    size = stretch.end - stretch.start
    return f"{corpus.place(stretch.start)}: from about here, for {size:,} pairs, {stretch.cause}"
