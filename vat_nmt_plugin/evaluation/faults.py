"""Failures that BLEU hardly sees: lost numbers, items and content, loops, and empty output."""

import re
from collections.abc import Sequence

from ..text.items import find_items
from ..text.words import URL, loops

NAMES = ("lost_numbers", "lost_urls", "lost_items", "dropped_content", "looping", "empty")

_SHORTEST_JUDGED = 20  # characters of a reference
_COUNTED_APART = ("number", "address", "symbol")
# Languages group digits differently: 1,000.5 and 1 000,5 are the same number.
_NUMBER = re.compile(r"\d+(?:[.,:]\d+|[ \u00a0\u202f']\d{3}(?!\d))*")


def _numbers(line: str) -> set[str]:
    return {re.sub(r"\D", "", number) for number in _NUMBER.findall(URL.sub(" ", line))}


def count_faults(
    sources: Sequence[str], translations: Sequence[str], references: Sequence[str]
) -> dict[str, tuple[int, int]]:
    """For each kind of fault: how often it happened, and how often it could have."""
    counts = {name: [0, 0] for name in NAMES}

    def note(name: str, happened: int, could: int) -> None:
        counts[name][0] += happened
        counts[name][1] += could

    for source, translation, reference in zip(sources, translations, references, strict=True):
        # A number that the reference spells out or converts may rightly be missing.
        numbers, urls = _numbers(source) & _numbers(reference), URL.findall(source)
        note("lost_numbers", len(numbers - _numbers(translation)), len(numbers))
        note("lost_urls", sum(url not in translation for url in urls), len(urls))
        items = [item.text for item in find_items(source) if item.kind not in _COUNTED_APART]
        note("lost_items", sum(item not in translation for item in items), len(items))
        if len(reference) >= _SHORTEST_JUDGED and source.strip():
            note("dropped_content", 0 < 2 * len(translation.strip()) < len(reference), 1)
        if source.strip():
            note("looping", loops(translation) and not (loops(source) or loops(reference)), 1)
            note("empty", not translation.strip(), 1)
    return {name: (happened, could) for name, (happened, could) in counts.items()}
