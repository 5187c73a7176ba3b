"""Writes the splits of a data folder, as text and in fairseq's binary format, streaming."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from fairseq.data import Dictionary
from fairseq.data.indexed_dataset import MMapIndexedDataset, best_fitting_int_dtype
from tqdm import tqdm

from ..storage.data_folder import DataFolder
from ..text.subwords import LearntSubwords
from .plain import Row, write_lines

_MOST_UNITS = 1_000_000  # remembered for each language, at about 200 bytes each


class Section(NamedTuple):
    rows: Iterable[Row]
    tags: Sequence[str] = ()  # reserved symbols to put before each source
    keeps: Callable[[int, int], bool] | None = None  # given both sides' numbers of pieces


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
        """Return how many rows of each section were kept."""
        width, end = np.dtype(self.dtype).itemsize, self._pack(["</s>"])
        stems = [self.data.bin / f"{split}.{'-'.join(self.langs)}.{lang}" for lang in self.langs]
        sizes, kept = (array("i"), array("i")), []
        with ExitStack() as stack:
            texts = [stack.enter_context(self.data.text(split, x).open("wb")) for x in self.langs]
            bins = [stack.enter_context(open(f"{stem}.bin", "wb")) for stem in stems]  # noqa: PTH123
            for rows, tags, keeps in sections:
                first, start = len(sizes[0]), self._pack(tags)
                for row in tqdm(
                    rows, f"encoding {split}", unit=" pairs", disable=None, leave=False
                ):
                    source, target = map(self._encode, row, self.langs)
                    if keeps and not keeps(len(source) // width, len(target) // width):
                        continue
                    for side, code in enumerate((start + source + end, target + end)):
                        texts[side].write(f"{row[side]}\n".encode())
                        sizes[side].append(bins[side].write(code) // width)
                kept.append(len(sizes[0]) - first)
        for stem, lengths in zip(stems, sizes, strict=True):
            with MMapIndexedDataset.Index.writer(f"{stem}.idx", self.dtype) as index:
                index.write(lengths)
        return kept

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
        return self.write(split, [Section(rows)])[0]

    def _encode(self, line: str, lang: str) -> bytes:
        return b"".join(map(self.codes[lang].__getitem__, self.subwords.units(line, lang)))
