"""The standard IWSLT14 de-en benchmark, split and filtered as fairseq's example does it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ..text.moses_tokens import moses_tokens
from .locate import Corpus
from .plain import Row

_EVERY = 23  # each 23rd pair that passes the filter is for development
_MOST_TOKENS, _MOST_RATIO = 175, 1.5


def benchmark_splits(talks: Corpus, tests: Sequence[Corpus], *langs: str) -> list[Corpus]:
    """The training, development and test sets."""

    @cache
    def kept() -> list[Row]:
        def fits(row: Row) -> bool:
            shorter, longer = sorted(map(len, map(moses_tokens, row, langs)))
            return 0 < longer <= min(_MOST_TOKENS, _MOST_RATIO * shorter)

        return list(filter(fits, talks.rows()))

    def share(for_development: bool) -> Callable[[], Iterator[Row]]:
        return lambda: (r for n, r in enumerate(kept(), 1) if (n % _EVERY == 0) == for_development)

    def test_rows() -> Iterator[Row]:
        for test in tests:
            yield from (tuple(line.replace("’", "'") for line in row) for row in test.rows())

    return [
        Corpus(talks.name, talks.files, share(False)),
        Corpus(f"{talks.name}, every 23rd pair", talks.files, share(True)),
        Corpus("IWSLT14", [file for test in tests for file in test.files], test_rows),
    ]
