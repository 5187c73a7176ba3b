"""Subwords by subword-nmt over Moses tokenisation, as most papers prepare their text."""

import contextlib
import io
from collections import Counter
from functools import cache
from pathlib import Path

from sacremoses import MosesDetokenizer, MosesTokenizer
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from ..errors import UserError
from .subwords import RESERVED, Corpus, Subwords

_CODES, _PIECES = "bpe.codes", "bpe.pieces"
_JOINER = "@@"  # Moses splits every @ off, so no word can end in it
_BYTE_PIECES = [f"<0x{value:02X}>" for value in range(256)]
_BYTE_VALUES = {piece: bytes([value]) for value, piece in enumerate(_BYTE_PIECES)}

_tokenizer = cache(MosesTokenizer)
_detokenizer = cache(MosesDetokenizer)


def _tokenize(line: str, lang: str) -> list[str]:
    return _tokenizer(lang).tokenize(line, escape=False)


def _bpe(folder: Path, pieces: set[str] | None = None) -> BPE:
    with (folder / _CODES).open(encoding="utf-8") as codes:
        return BPE(codes, separator=_JOINER, vocab=pieces)


class MosesBpe(Subwords):
    """A piece that training never saw is spelt in bytes, with a space byte where a word ends."""

    def __init__(self, folder: Path, src: str, tgt: str) -> None:
        super().__init__(folder, src, tgt)
        self.pieces = (folder / _PIECES).read_text(encoding="utf-8").split()
        self.known = set(self.pieces)
        self.bpe = _bpe(folder, self.known)

    @staticmethod
    def learn(corpus: Corpus, folder: Path, size: int) -> None:
        """`size` counts merges, as it does in the papers that use this tool."""
        words = Counter(word for line, lang in corpus() for word in _tokenize(line, lang))
        if all(len(word) < 2 for word in words):
            raise UserError("subword-nmt cannot learn from this text: no word has two characters")
        counts = [f"{word} {count}" for word, count in words.items()]
        with (
            (folder / _CODES).open("w", encoding="utf-8") as codes,
            contextlib.redirect_stderr(io.StringIO()),  # its own progress bar and remarks
        ):
            learn_bpe(counts, codes, size, min_frequency=min(2, max(words.values())), is_dict=True)
        bpe = _bpe(folder)
        pieces: Counter[str] = Counter()
        for word, count in words.items():
            pieces.update(dict.fromkeys(bpe.segment_tokens([word]), count))
        listing = "".join(f"{piece}\n" for piece, _ in pieces.most_common())
        (folder / _PIECES).write_text(listing, encoding="utf-8")

    def vocabulary(self) -> list[str]:
        return [*RESERVED, *_BYTE_PIECES, *self.pieces]

    def _split(self, line: str, lang: str) -> list[str]:
        pieces = []
        for piece in self.bpe.segment_tokens(_tokenize(line, lang)):
            if piece in self.known:
                pieces.append(piece)
            else:
                pieces.extend(_BYTE_PIECES[value] for value in _spell(piece))
        return pieces

    def _join(self, pieces: list[str], lang: str) -> str:
        spelt = b"".join(_BYTE_VALUES.get(piece) or _spell(piece) for piece in pieces)
        return _detokenizer(lang).detokenize(spelt.decode(errors="replace").split(), unescape=False)


def _spell(piece: str) -> bytes:
    return (piece.removesuffix(_JOINER) if piece.endswith(_JOINER) else piece + " ").encode()
