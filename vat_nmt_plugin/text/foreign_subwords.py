"""Subword models made by other tools. How their text was prepared shows in the dictionary."""

import io
from collections.abc import Collection
from pathlib import Path

import sentencepiece
from subword_nmt.apply_bpe import BPE

from ..errors import UserError
from .preprocessing import Preprocessing
from .subwords import Subwords

_LEAST_MATCH = 0.9


class _SentencePieces(Subwords):
    model: sentencepiece.SentencePieceProcessor

    def split(self, text: str, lang: str) -> list[str]:
        return self.model.encode(text, out_type=str)

    def _join(self, pieces: list[str]) -> str:
        return self.model.decode_pieces(pieces) if pieces else ""


class _Codes(Subwords):
    model: BPE

    def split(self, text: str, lang: str) -> list[str]:
        return self.model.segment_tokens(text.split())

    def _join(self, pieces: list[str]) -> str:
        return f"{' '.join(pieces)} ".replace("@@ ", "")


def load_foreign_subwords(path: Path, src: str, tgt: str, pieces: Collection[str]) -> Subwords:
    """`path` is a sentencepiece model, or merges by subword-nmt or fastBPE."""
    content = path.read_bytes()
    merges = _merges(content)
    escaped = any("&apos;" in piece or "&quot;" in piece for piece in pieces)
    # Tokenised text has no word that ends in a comma.
    untokenised = any(piece.endswith(",") and piece[-2:-1].isalpha() for piece in pieces)
    cased = any(piece != piece.lower() for piece in pieces if not piece.startswith("<"))
    steps = Preprocessing(
        path.parent,
        moses=escaped or (bool(merges) and not untokenised),
        escape=escaped,
        split_hyphens="@-@" in pieces,
        case="keep" if cased else "lower",
    )
    if merges:
        codes = _Codes(src, tgt, steps)
        codes.model = BPE(io.StringIO(merges))
        merged = {x.removesuffix("</w>") for x in codes.model.bpe_codes_reverse}
        words = (piece.removesuffix("@@") for piece in pieces)
        _require_match(path, [len(word) == 1 or word in merged for word in words])
        return codes
    model = _SentencePieces(src, tgt, steps)
    try:
        model.model = sentencepiece.SentencePieceProcessor()
        model.model.LoadFromSerializedProto(content)
    except (RuntimeError, ValueError):
        raise UserError(f"{path}: neither a sentencepiece model nor BPE codes") from None
    _require_match(path, [not model.model.is_unknown(model.model.piece_to_id(x)) for x in pieces])
    return model


def _require_match(path: Path, can_be_made: list[bool]) -> None:
    if sum(can_be_made) < _LEAST_MATCH * len(can_be_made):
        raise UserError(
            f"{path}: makes only {sum(can_be_made):,} of the dictionary's {len(can_be_made):,} "
            "pieces, so it is not this checkpoint's subword model"
        )


def _merges(content: bytes) -> str:
    """The file in subword-nmt's own form, or nothing if it is no list of merges."""
    try:
        lines = content.decode("utf-8-sig").replace("\r\n", "\n").split("\n")
    except UnicodeDecodeError:
        return ""
    rows = [line.strip(" ").split(" ") for line in lines if line]
    if rows and all(len(row) == 3 and row[2].isdecimal() for row in rows):  # fastBPE adds counts
        rows = [["#version:", "0.2"], *(row[:2] for row in rows)]
    return "".join(f"{' '.join(row)}\n" for row in rows) if {*map(len, rows)} == {2} else ""
