"""From raw parallel text to a folder that fairseq can train on."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..corpora.plain import read_parallel
from ..errors import UserError
from ..files import atomic
from ..text.subwords import Subwords, learn_subwords
from .folders import DataFolder

# Longer training pairs are mostly misaligned, and attention's memory grows with the square.
MAX_TRAINING_PIECES = 250

Pair = tuple[str, str]


def prepare(
    *,
    src: str,
    tgt: str,
    train: str,
    valid: str,
    tests: Sequence[str] = (),
    out: Path,
    vocab_size: int = 8000,
    subwords: str = "sentencepiece",
) -> dict[str, Any]:
    """Write `out` whole or not at all, and return its manifest. A repeated call changes nothing."""
    for lang in (src, tgt):
        if not re.fullmatch(r"\w+", lang):  # fairseq separates the pair by a hyphen
            raise UserError(f"language {lang!r}: use letters, digits and _ only, as in de or pt_BR")
    if src == tgt:
        raise UserError(f"--src and --tgt are both {src!r}; give the two sides different names")
    prefixes = {"train": train, "valid": valid}
    prefixes |= {f"test{index or ''}": prefix for index, prefix in enumerate(tests)}
    files = {
        split: [Path(f"{prefix}.{lang}") for lang in (src, tgt)]
        for split, prefix in prefixes.items()
    }
    settings = {"src": src, "tgt": tgt, "subwords": subwords, "vocab_size": vocab_size}
    inputs = {split: [_sha256(path) for path in paths] for split, paths in files.items()}

    existing = DataFolder(out)
    if existing.exists():
        manifest = existing.read_manifest()
        if (manifest["settings"], manifest["input_sha256"]) == (settings, inputs):
            return manifest
        raise UserError(f"{out}: was prepared from other text or settings; choose another --out")
    existing.require_free()

    with atomic(out) as draft:
        data = DataFolder(draft)
        counts = _build(data, files, src=src, tgt=tgt, kind=subwords, size=vocab_size)
        data.write_manifest(
            {"settings": settings, "inputs": prefixes, "input_sha256": inputs, **counts}
        )
    return existing.read_manifest()


def _sha256(path: Path) -> str:
    if not path.is_file():
        raise UserError(f"{path}: no such file; a prefix P stands for the files P.SRC and P.TGT")
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _has_both_sides(pair: Pair) -> bool:
    return all(line.strip() for line in pair)


def _build(
    data: DataFolder, files: dict[str, list[Path]], *, src: str, tgt: str, kind: str, size: int
) -> dict[str, Any]:
    # Read everything once before the slow steps, so that bad input is refused quickly.
    for paths in files.values():
        if not sum(map(_has_both_sides, read_parallel(*paths))):
            raise UserError(f"{paths[0]} and {paths[1]}: no line has text on both sides")

    def corpus() -> Iterator[tuple[str, str]]:
        pairs = filter(_has_both_sides, read_parallel(*files["train"]))
        for pair in tqdm(pairs, "learning subwords", unit=" pairs", disable=None, leave=False):
            yield from zip(pair, (src, tgt), strict=True)

    model = learn_subwords(corpus, data.subwords, kind=kind, size=size, src=src, tgt=tgt)
    writer = _SplitWriter(data, model)
    kept = {split: writer.write(split, read_parallel(*paths)) for split, paths in files.items()}
    if not kept["train"]:
        raise UserError(
            f"{files['train'][0]}: every pair is longer than {MAX_TRAINING_PIECES} subwords; "
            "put one sentence on each line, ended by LF or CRLF"
        )
    return {"pairs": kept, "dropped": writer.dropped, "vocabulary": len(writer.dictionary)}


class _SplitWriter:
    """Writes each split as text and in fairseq's binary format, in one streaming pass."""

    def __init__(self, data: DataFolder, model: Subwords) -> None:
        from fairseq.data import Dictionary

        self.data, self.model = data, model
        self.langs = (model.src, model.tgt)
        self.dropped = {"empty": 0, "too_long": 0}
        self.dictionary = Dictionary()
        for piece in model.vocabulary():
            self.dictionary.add_symbol(piece)
        data.bin.mkdir()
        data.text("train", model.src).parent.mkdir()
        for lang in self.langs:
            self.dictionary.save(str(data.dictionary(lang)))

    def write(self, split: str, pairs: Iterable[Pair]) -> int:
        """Return the number of pairs kept. Only training pairs are ever dropped."""
        import torch
        from fairseq.data.indexed_dataset import make_builder

        stems = [self.data.bin / f"{split}.{'-'.join(self.langs)}.{lang}" for lang in self.langs]
        builders = [make_builder(f"{stem}.bin", "mmap", len(self.dictionary)) for stem in stems]
        indices, eos = self.dictionary.indices, self.dictionary.eos()
        kept = 0
        with ExitStack() as stack:
            texts = [stack.enter_context(self.data.text(split, x).open("wb")) for x in self.langs]
            for pair in tqdm(pairs, f"encoding {split}", unit=" pairs", disable=None, leave=False):
                encoded = list(map(self.model.encode, pair, self.langs))
                if split == "train" and (reason := _reason_to_drop(encoded)):
                    self.dropped[reason] += 1
                    continue
                kept += 1
                for line, pieces, text, builder in zip(pair, encoded, texts, builders, strict=True):
                    text.write(f"{line}\n".encode())
                    builder.add_item(torch.tensor([*(indices[piece] for piece in pieces), eos]))
        for stem, builder in zip(stems, builders, strict=True):
            builder.finalize(f"{stem}.idx")
        return kept


def _reason_to_drop(encoded: list[list[str]]) -> str | None:
    if not all(encoded):
        return "empty"
    return "too_long" if max(map(len, encoded)) > MAX_TRAINING_PIECES else None
