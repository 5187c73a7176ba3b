"""Development and test sets, taken from a training corpus that came without them."""

import heapq
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from ..text.unicode_form import canonical, folded
from .cleaning import is_markup
from .plain import Row

_SHARE, _MOST = 0.05, 2000  # of the corpus, for each set
_SPARE = 3  # candidates for each place, since some will repeat a side of another


def hold_out(
    rows: Iterable[Row], count: int, splits: Sequence[str], taken: Iterable[Row], seed: int
) -> dict[str, list[Row]]:
    """From `count` rows. No side of a chosen pair is in another one, nor among those `taken`.

    The choice goes by a hash of the text, so the format and order of the corpus do not change it.
    """
    size = max(1, min(_MOST, round(_SHARE * count)))

    def rank(row: Row) -> tuple[bytes, Row]:
        return blake2b(f"{seed} {folded(row[0])}".encode(), digest_size=8).digest(), row

    usable = filter(_is_usable, rows)
    used = {folded(canonical(side)) for row in taken for side in row}
    chosen = []
    for row in heapq.nsmallest(_SPARE * size * len(splits), usable, key=rank):
        if used.isdisjoint(map(folded, row)):
            used.update(map(folded, row))
            chosen.append(row)
    return {split: chosen[place :: len(splits)][:size] for place, split in enumerate(splits)}


def _is_usable(row: Row) -> bool:
    source, target = row
    has_words = any(map(str.isalpha, source)) and any(map(str.isalpha, target))
    return has_words and not is_markup(source) and not is_markup(target)
