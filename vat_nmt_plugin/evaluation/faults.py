"""Failures that BLEU hardly sees: lost numbers and URLs, loops, and empty output."""

from collections.abc import Sequence

from ..text.words import URL, loops, numbers_in

NAMES = ("lost_numbers", "lost_urls", "looping", "empty")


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
        numbers, urls = numbers_in(source) & numbers_in(reference), URL.findall(source)
        note("lost_numbers", len(numbers - numbers_in(translation)), len(numbers))
        note("lost_urls", sum(url not in translation for url in urls), len(urls))
        if source.strip():
            note("looping", loops(translation) and not (loops(source) or loops(reference)), 1)
            note("empty", not translation.strip(), 1)
    return {name: (happened, could) for name, (happened, could) in counts.items()}
