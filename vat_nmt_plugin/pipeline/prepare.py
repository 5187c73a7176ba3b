"""From raw parallel text to a folder that fairseq can train on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from ..corpora.cleaning import MAX_PIECES, MAX_RATIO, Cleaner, Limits
from ..corpora.locate import Corpus, open_corpus
from ..corpora.plain import Row, write_lines
from ..errors import UserError, require_choice, require_count
from ..storage.data_folder import DataFolder
from ..storage.files import atomic, scratch_beside, sha256
from ..text.preprocessing import CASES
from ..text.subword_folder import learn_subwords
from ..text.subwords import KINDS

_SAMPLE_PAIRS = 1_000_000  # subwords are learnt from at most this many, evenly spaced
_ALWAYS_RECORDED = ("src", "tgt", "subwords", "vocab_size")

Splits = dict[str, list[Corpus]]
Test = TypeVar("Test")


def require_language(lang: str) -> None:
    if not re.fullmatch(r"\w+", lang or ""):  # fairseq separates the pair by a hyphen
        raise UserError(f"language {lang!r}: use letters, digits and _ only, as in pt_BR")


@dataclass(frozen=True)
class Settings:
    src: str
    tgt: str
    subwords: str = "sentencepiece"
    vocab_size: int = 8000
    normalize: bool = False
    moses: bool = False
    case: str = "keep"
    clean: bool = True
    max_length: int = MAX_PIECES
    max_ratio: float = MAX_RATIO

    def __post_init__(self) -> None:
        require_language(self.src)
        require_language(self.tgt)
        if self.src == self.tgt:
            raise UserError(f"--src and --tgt are both {self.src!r}; give them different names")
        require_choice("subwords", self.subwords, KINDS)
        require_choice("case", self.case, CASES)
        for name in ("vocab_size", "max_length"):
            require_count(name, getattr(self, name))
        if not (isinstance(self.max_ratio, int | float) and self.max_ratio >= 1):
            raise UserError(f"--max-ratio must be at least 1, not {self.max_ratio}")

    def recorded(self) -> dict[str, Any]:
        """Without most defaults, so that an older folder still matches the command that made it."""
        defaults = {field.name: field.default for field in fields(self)}
        return {k: v for k, v in asdict(self).items() if k in _ALWAYS_RECORDED or v != defaults[k]}

    def limits(self) -> Limits:
        return Limits(self.clean, self.max_length, self.max_ratio)


def prepare(
    *,
    train: str | Sequence[str],
    valid: str,
    tests: Sequence[str] = (),
    out: Path,
    **options: Any,
) -> dict[str, Any]:
    """Write `out` whole or not at all, and return its manifest. `options` are those of Settings."""
    settings = settings_for(out, options)
    with scratch_beside(out) as scratch:

        def opened(*names: str) -> list[Corpus]:
            return [open_corpus(str(name), settings.src, settings.tgt, scratch) for name in names]

        splits = {"train": opened(train) if isinstance(train, str) else opened(*train)}
        splits |= {"valid": opened(valid), **numbered_tests(opened(*tests))}
        return prepare_splits(splits, settings, out, scratch)


def settings_for(out: Path, options: dict[str, Any]) -> Settings:
    """Unless told, a new folder gets case markers, and one that exists keeps what it has."""
    folder = DataFolder(out)
    if folder.exists():
        case = folder.read_manifest()["settings"].get("case", "keep")
    else:
        case = "keep" if options.get("moses") else "markers"  # --moses is for reproducing papers
    return Settings(**{"case": case} | options)


def numbered_tests(tests: Sequence[Test]) -> dict[str, list[Test]]:
    return {f"test{index or ''}": [test] for index, test in enumerate(tests)}


def prepare_splits(splits: Splits, settings: Settings, out: Path, scratch: Path) -> dict[str, Any]:
    """A repeated call changes nothing."""
    hashes = {name: [sha256(f) for c in parts for f in c.files] for name, parts in splits.items()}
    identity = {"settings": settings.recorded(), "input_sha256": hashes}
    existing = DataFolder(out)
    if not existing.is_made_from(identity):
        with atomic(out) as draft:
            counts = _build(DataFolder(draft), splits, settings, scratch)
            names = {name: " + ".join(c.name for c in parts) for name, parts in splits.items()}
            DataFolder(draft).seal({**identity, "inputs": names, **counts})
    return existing.read_manifest()


def _rows(corpora: list[Corpus]) -> Iterator[Row]:
    for corpus in corpora:
        has_text = False
        for row in corpus.rows():
            has_text = has_text or all(map(str.strip, row[:2]))
            yield row
        if not has_text:
            raise UserError(f"{corpus.name}: no line has text on both sides")


def _build(data: DataFolder, splits: Splits, settings: Settings, scratch: Path) -> dict[str, Any]:
    src, tgt = settings.src, settings.tgt
    held_out = {name: list(_rows(parts)) for name, parts in splits.items() if name != "train"}
    cleaner = Cleaner(settings.limits(), chain.from_iterable(held_out.values()))
    cleaned = scratch / "cleaned"  # a source line, then its target line
    rows = tqdm(_rows(splits["train"]), "cleaning", unit=" pairs", disable=None, leave=False)
    count = write_lines(cleaned, chain.from_iterable(cleaner.by_text(rows))) // 2

    def lines(first: int, step: int) -> Iterator[str]:
        with cleaned.open(encoding="utf-8", newline="\n") as stream:
            yield from (line[:-1] for line in islice(stream, first, None, step))

    def sample(lang: str) -> Iterable[str]:
        spaced = lines(lang == tgt, 2 * -(-count // _SAMPLE_PAIRS))
        return tqdm(spaced, f"learning {lang}", unit=" lines", disable=None, leave=False)

    if not count:
        raise _nothing_left(splits["train"], cleaner)
    steps = {"normalize": settings.normalize, "moses": settings.moses, "case": settings.case}
    sizes = {"kind": settings.subwords, "size": settings.vocab_size}
    model = learn_subwords(sample, data.subwords, src=src, tgt=tgt, **sizes, **steps)  # type: ignore[arg-type]

    from ..corpora.split_writer import Section, SplitWriter  # imports fairseq, which takes seconds

    writer = SplitWriter(data, model)
    pairs = zip(lines(0, 2), lines(1, 2), strict=True)
    kept = {"train": writer.write("train", [Section(pairs, keeps=cleaner.keeps_lengths)])[0]}
    if not kept["train"]:
        raise _nothing_left(splits["train"], cleaner)
    kept |= {name: writer.write_held_out(name, rows) for name, rows in held_out.items()}
    return {"pairs": kept, "dropped": cleaner.dropped, "vocabulary": len(writer.dictionary)}


def _nothing_left(train: list[Corpus], cleaner: Cleaner) -> UserError:
    reason = max(cleaner.dropped, key=lambda name: cleaner.dropped[name])
    mend = {
        "overlap": "train on other text than the development and test sets, or pass --no-clean",
        "too_long": "put one sentence on each line, ended by LF or CRLF",
    }.get(reason, "check that the sides are aligned, or pass --no-clean")
    return UserError(f"{train[0].name}: every pair was dropped, most as {reason}; {mend}")
