"""`prepare --corpus NAME`: from a publisher's archives to prepared data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..corpora.catalogue import Part, known_corpus
from ..corpora.fetch import Fetcher
from ..corpora.iwslt14 import benchmark_splits
from ..corpora.locate import Corpus, corpus_of, open_corpus
from ..storage.files import scratch_beside
from .prepare import numbered_tests, prepare_splits, settings_for


def prepare_known(
    name: str,
    *,
    out: Path,
    local: Sequence[Path] = (),
    downloads: Path | None = None,
    mirror: str | None = None,
    tests: Sequence[str] = (),
    **options: Any,
) -> dict[str, Any]:
    """`options` override the corpus's own settings, and `tests` come after its own."""
    src, tgt = options["src"], options["tgt"]
    known = known_corpus(name, src, tgt)
    settings = settings_for(out, known.settings | options)
    downloads = (downloads or user_cache_path("vat-nmt")) / name.removesuffix("-news")
    with scratch_beside(out) as scratch:
        extra = [open_corpus(test, src, tgt, scratch) for test in tests]
        fetcher = Fetcher([*known.train, *known.valid, *known.tests], src, tgt, scratch)
        files = fetcher.fetch(local, downloads, mirror)

        def opened(parts: list[Part]) -> list[Corpus]:
            return [corpus_of(files[part], src, tgt, verbatim=name == "iwslt14") for part in parts]

        train, valid, own_tests = opened(known.train), opened(known.valid), opened(known.tests)
        if name == "iwslt14":
            train, valid, own_tests = ([c] for c in benchmark_splits(train[0], own_tests, src, tgt))
        splits = {"train": train, "valid": valid, **numbered_tests([*own_tests, *extra])}
        return prepare_splits(splits, settings, out, scratch)
