"""Writes the splits of a data folder, as text and in fairseq's binary format, streaming."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, tee
from typing import NamedTuple

import numpy as np
from fairseq.data import Dictionary
from fairseq.data.indexed_dataset import MMapIndexedDataset, best_fitting_int_dtype
from tqdm import tqdm

from ..runtime.workers import in_workers
from ..storage.data_folder import DataFolder
from ..text.batching import batched
from ..text.subwords import LearntSubwords
from ..text.unicode_form import canonical
from .plain import Row, write_lines

_MOST_UNITS = 1_000_000  # remembered for each language, at about 200 bytes each
_BATCH_ROWS = 4096


class Section(NamedTuple):
    rows: Iterable[Row]
    tags: Sequence[str] = ()  # reserved symbols to put before each source
    keeps: Callable[[int, int], bool] | None = None  # given both sides' numbers of pieces
    weight: float = 1.0  # how often a row is written, on average
    is_canonical: bool = True  # if not, its text stays, and the canonical form is encoded


class _Codes(dict[str, bytes]):
    """Each distinct word's piece numbers, already in the bytes that the binary file holds."""

    def __init__(self, encode: Callable[[str], bytes]) -> None:
        self.encode = encode

    def __missing__(self, unit: str) -> bytes:
        code = self.encode(unit)
        if len(self) >= _MOST_UNITS:
            self.clear()
        self[unit] = code
        return code


class SplitWriter:
    def __init__(self, data: DataFolder, subwords: LearntSubwords) -> None:
        self.data, self.subwords = data, subwords
        self.langs = (subwords.src, subwords.tgt)
        self.dictionary = Dictionary()
        for piece in subwords.vocabulary():
            self.dictionary.add_symbol(piece)
        self.dtype = best_fitting_int_dtype(len(self.dictionary))
        self.width = np.dtype(self.dtype).itemsize
        self.refused = 0  # rows that a section's `keeps` has turned down
        self.codes = {lang: self._codes(lang) for lang in self.langs}
        data.bin.mkdir()
        data.text("train", subwords.src).parent.mkdir()
        for lang in self.langs:
            self.dictionary.save(str(data.dictionary(lang)))

    def _pack(self, pieces: Iterable[str]) -> bytes:
        return np.array([self.dictionary.indices[piece] for piece in pieces], self.dtype).tobytes()

    def _codes(self, lang: str) -> _Codes:
        return _Codes(lambda unit: self._pack(self.subwords.pieces_of(unit, lang)))

    def write(self, split: str, sections: Sequence[Section]) -> list[int]:
        """Return how many rows were written for each section."""
        stems = [self.data.bin / f"{split}.{'-'.join(self.langs)}.{lang}" for lang in self.langs]
        sizes, written = (array("i"), array("i")), []
        with ExitStack() as stack:
            texts = [stack.enter_context(self.data.text(split, x).open("wb")) for x in self.langs]
            bins = [stack.enter_context(open(f"{stem}.bin", "wb")) for stem in stems]  # noqa: PTH123
            for section in sections:
                before = len(sizes[0])
                for batch in batched(self._kept(section, split), _BATCH_ROWS):
                    columns = list(zip(*batch, strict=True))
                    for side in (0, 1):
                        lines, codes = columns[side], columns[2 + side]
                        texts[side].write(("\n".join(lines) + "\n").encode())
                        bins[side].write(b"".join(codes))
                        sizes[side].extend(len(code) // self.width for code in codes)
                written.append(len(sizes[0]) - before)
        for stem, lengths in zip(stems, sizes, strict=True):
            with MMapIndexedDataset.Index.writer(f"{stem}.idx", self.dtype) as index:
                index.write(lengths)
        return written

    def write_held_out(self, split: str, rows: Sequence[Row]) -> int:
        """Keep every row, and every reference."""
        for column in range(2, len(rows[0])):
            write_lines(
                self.data.reference(split, self.langs[1], column), (r[column] for r in rows)
            )
        if self.subwords.preprocessing.moses:  # what papers score against
            for side, lang in enumerate(self.langs):
                (path := self.data.tokenized(split, lang)).parent.mkdir(exist_ok=True)
                write_lines(
                    path, (self.subwords.preprocessing.forward(r[side], lang) for r in rows)
                )
        return self.write(split, [Section(rows, is_canonical=False)])[0]

    def _kept(self, section: Section, split: str) -> Iterator[tuple[str, str, bytes, bytes]]:
        """Both sides as text, then both as the bytes of their piece numbers."""
        start, end, width = self._pack(section.tags), self._pack(["</s>"]), self.width
        shown = tqdm(section.rows, f"encoding {split}", unit=" pairs", disable=None, leave=False)
        rows, ahead = tee(shown)
        if not section.is_canonical:
            ahead = (tuple(map(canonical, row)) for row in ahead)
        codes = chain.from_iterable(in_workers(self._encode_rows, batched(ahead, _BATCH_ROWS)))
        owed = 0.5  # so that a weight is rounded to the nearest count
        for row, (source, target) in zip(rows, codes, strict=True):
            if section.keeps and not section.keeps(len(source) // width, len(target) // width):
                self.refused += 1
                continue
            owed += section.weight
            while owed >= 1:
                owed -= 1
                yield row[0], row[1], start + source + end, target + end

    def _encode_rows(self, rows: list[Row]) -> list[tuple[bytes, bytes]]:
        src, tgt = self.langs
        return [(self._encode(row[0], src), self._encode(row[1], tgt)) for row in rows]

    def _encode(self, line: str, lang: str) -> bytes:
        return b"".join(map(self.codes[lang].__getitem__, self.subwords.units(line, lang)))
