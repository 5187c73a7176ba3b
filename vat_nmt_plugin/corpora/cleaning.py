"""Which training pairs are dropped, and why. Development and test pairs never come here."""

import re
from collections.abc import Iterable, Iterator

from ..errors import UserError
from ..storage.manifests import DataSettings
from ..text.unicode_form import canonical, folded
from .plain import Row

_SHORTEST_COMPARED = 5  # "Ja." for "Yes, that is right." is no misalignment
_EVEN_RATIO = 1.5  # two languages are about as long as each other below this
_FEWEST_JUDGED = 100  # pairs, before a share of them means something
_LONE_TAG = re.compile(r"\s*<[^<>]*>\s*")
_MENDS = {
    "empty": "one side is blank; check the files",
    "markup": "they hold a tag and no text; check the format",
    "overlap": "train on other text than the development and test sets, or pass --no-clean",
    "too_long": "put one sentence on each line, ended by LF or CRLF, "
    "or raise --vocab-size or --max-length",
    "ratio": "check that the sides are aligned, raise --max-ratio, or pass --no-clean",
}


def fingerprint(line: str) -> int:
    return hash(folded(line))


def is_markup(line: str) -> bool:
    return "<" in line and bool(_LONE_TAG.fullmatch(line))


class Cleaner:
    """Without `settings.clean`, only the pairs that cannot be trained on are dropped."""

    def __init__(self, settings: DataSettings, held_out: Iterable[Row]) -> None:
        self.settings = settings
        reasons = ("empty", "markup", "overlap", "duplicate", "too_long", "ratio")
        self.dropped = dict.fromkeys(reasons if settings.clean else ("empty", "too_long"), 0)
        self._blank_rows = 0
        self._usual_ratio = 1.0  # of a target's pieces to its source's
        self._seen: set[int] = set()  # 64-bit hashes: a tenth of the memory of the text
        self._sources: set[int] = set()
        self._targets: set[int] = set()
        for row in held_out:
            source, *references = map(canonical, row)
            self._sources.add(fingerprint(source))
            self._targets.update(map(fingerprint, references))

    def by_text(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The checks that need no subwords, and so keep the dropped text out of the vocabulary."""
        for row in rows:
            source, target = row[0].strip(), row[1].strip()
            if not (source and target):
                self.dropped["empty"] += 1
                self._blank_rows += source == target
            elif not self.settings.clean:
                yield row[:2]
            elif is_markup(source) or is_markup(target):
                self.dropped["markup"] += 1
            elif fingerprint(source) in self._sources or fingerprint(target) in self._targets:
                self.dropped["overlap"] += 1
            elif (key := hash((source, target))) in self._seen:
                self.dropped["duplicate"] += 1
            else:
                self._seen.add(key)
                yield row[:2]

    def expect_ratio(self, ratio: float) -> None:
        """Where one language always takes more pieces, lengths are compared with that in mind."""
        if not 1 / _EVEN_RATIO <= ratio <= _EVEN_RATIO:
            self._usual_ratio = ratio

    def keeps_lengths(self, source_pieces: int, target_pieces: int) -> bool:
        if not (source_pieces and target_pieces):
            reason = "empty"
        elif max(source_pieces, target_pieces) > self.settings.max_length:
            reason = "too_long"
        elif self.settings.clean and self._is_lopsided(source_pieces, target_pieces):
            reason = "ratio"
        else:
            return True
        self.dropped[reason] += 1
        return False

    def require_enough(self, name: str, kept: int, most_dropped: float) -> None:
        """Repeats and blank rows do not count, since nothing is lost with them."""
        lost = {reason: self.dropped.get(reason, 0) for reason in _MENDS}
        lost["empty"] -= self._blank_rows
        reason, count = max(lost, key=lost.__getitem__), sum(lost.values())
        if not kept:
            raise UserError(f"{name}: every pair was dropped, most as {reason}; {_MENDS[reason]}")
        if count + kept >= _FEWEST_JUDGED and count > most_dropped * (count + kept):
            raise UserError(
                f"{name}: {count / (count + kept):.0%} of the pairs would be dropped, most as "
                f"{reason}: {_MENDS[reason]}. To go on without them, pass --max-dropped 1"
            )

    def _is_lopsided(self, source_pieces: int, target_pieces: int) -> bool:
        expected, most = source_pieces * self._usual_ratio, self.settings.max_ratio
        return target_pieces > most * max(expected, _SHORTEST_COMPARED) or (
            expected > most * max(target_pieces, _SHORTEST_COMPARED)
        )
