"""From corpora to the files of a data folder."""

import statistics
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec.structs import replace
from tqdm import tqdm

from ..errors import UserError
from ..runtime.workers import in_workers
from ..storage.data_folder import DataFolder
from ..storage.manifests import DataManifest, DataSettings
from ..text.subword_folder import learn_subwords
from ..text.subwords import LearntSubwords
from .checked import Checker
from .cleaning import Cleaner
from .holding_out import hold_out
from .locate import Corpus
from .plain import Row
from .spool import Spool, evenly_spaced

_LEARNING_PAIRS = 1_000_000  # subwords are learnt from at most this many
_ALPHABET_PAIRS = 50_000
_RATIO_PAIRS = 1000

Splits = dict[str, list[Corpus]]


def build_data(
    data: DataFolder,
    splits: Splits,
    settings: DataSettings,
    scratch: Path,
    *,
    misaligned: str,
    max_dropped: float,
) -> DataManifest:
    """The manifest still lacks what identifies the input. A `vocab_size` of 0 is chosen here."""
    name = splits["train"][0].name
    checker = Checker(settings.src, settings.tgt, misaligned, scratch)
    train = [checker.checked(corpus) for corpus in splits["train"]]
    given = {
        split: [row for corpus in corpora for row in checker.checked(corpus, verbatim=True)]
        for split, corpora in splits.items()
        if split != "train"
    }
    taken = {} if "valid" in given else _taken_from(train, given, settings.seed, name)
    held_out = {**taken, **given}

    cleaner = Cleaner(settings, chain(*held_out.values()))
    taken_rows = set(chain(*taken.values()))
    cleaned = [_cleaned(rows, cleaner, taken_rows, scratch) for rows in train]
    if not any(cleaned):
        cleaner.require_enough(name, 0, max_dropped)

    settings = replace(settings, vocab_size=settings.vocab_size or vocabulary_size(cleaned))
    subwords = _learnt(data.subwords, cleaned, settings)
    cleaner.expect_ratio(usual_ratio(subwords, evenly_spaced(cleaned, _RATIO_PAIRS)))

    from .split_writer import Section, SplitWriter  # imports fairseq, which takes seconds

    writer = SplitWriter(data, subwords)
    weights = settings.weights or [1.0] * len(cleaned)
    sections = [
        Section(rows, keeps=cleaner.keeps_lengths, weight=weight)
        for rows, weight in zip(cleaned, weights, strict=True)
    ]
    pairs = {"train": sum(writer.write("train", sections))}
    kept = sum(map(len, cleaned)) - writer.refused
    cleaner.require_enough(name, kept if pairs["train"] else 0, max_dropped)
    pairs |= {split: writer.write_held_out(split, rows) for split, rows in held_out.items()}

    unpaired = sum((corpus.reading.skipped for corpus in chain(*splits.values())), Counter[str]())
    unpaired += Counter(misaligned=checker.dropped)
    return DataManifest(
        settings=settings,
        input_sha256={},
        pairs=pairs,
        dropped={**cleaner.dropped, **unpaired},
        doubts=checker.doubts,
        vocabulary=len(writer.dictionary),
    )


def vocabulary_size(corpus: list[Spool]) -> int:
    """About 4,000 for 10,000 short pairs and 12,000 for 200,000, and more for a large alphabet."""
    sample = ["".join(row) for row in evenly_spaced(corpus, _ALPHABET_PAIRS)]
    text = "".join(sample)
    size = len(text.encode()) * sum(map(len, corpus)) / len(sample)
    pieces = min(32_000, max(1000, 36 * size ** (1 / 3)))
    return 500 * round((pieces + len(set(text))) / 500)


def usual_ratio(subwords: LearntSubwords, rows: Iterator[Row]) -> float:
    """Of a target's pieces to its source's."""
    return statistics.median(
        (len(subwords.encode(target, subwords.tgt)) or 1)
        / (len(subwords.encode(source, subwords.src)) or 1)
        for source, target, *_ in rows
    )


def _taken_from(
    train: list[Spool], given: dict[str, list[Row]], seed: int, name: str
) -> dict[str, list[Row]]:
    splits = ["valid"] if given else ["valid", "test"]
    count = sum(any(row) for row in chain(*train))
    taken = hold_out(chain(*train), count, splits, chain(*given.values()), seed)
    if not all(taken.values()) or count <= len(splits):
        raise UserError(f"{name}: has too few pairs ({count}) to hold some out; give --valid")
    return taken


def _cleaned(rows: Spool, cleaner: Cleaner, taken: set[Row], scratch: Path) -> Spool:
    remaining = (row for row in rows if row not in taken) if taken else rows
    cleaned = Spool(cleaner.by_text(remaining), scratch)
    rows.delete()
    return cleaned


def _learnt(folder: Path, corpus: list[Spool], settings: DataSettings) -> LearntSubwords:
    def sample(lang: str) -> Iterator[str]:
        side = int(lang == settings.tgt)
        rows = evenly_spaced(corpus, _LEARNING_PAIRS)
        for row in tqdm(rows, f"learning {lang}", unit=" lines", disable=None, leave=False):
            yield row[side]

    return learn_subwords(
        sample,
        folder,
        kind=settings.subwords,
        size=settings.vocab_size,
        src=settings.src,
        tgt=settings.tgt,
        normalize=settings.normalize,
        moses=settings.moses,
        case=settings.case,
        map_batches=in_workers,
    )
