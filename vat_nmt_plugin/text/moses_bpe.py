"""Subwords by subword-nmt over Moses tokens.

Unless the preprocessing has already tokenised the text, it is tokenised here, and each place where
Moses adds a space is marked. Decoding then needs no detokeniser and gives the text back exactly.
"""

import contextlib
import io
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from ..errors import UserError
from .moses_tokens import moses_tokens, stretches
from .subwords import RESERVED, LearntSubwords

_CODES, _PIECES = "bpe.codes", "bpe.pieces"
# Moses splits off every @ and every ￭, so no word ends or starts with one.
_JOINS_NEXT, _JOINS_LAST = "@@", "￭"
_BACKSPACE = b"\x08"  # spells _JOINS_LAST; Moses deletes it from text
_BYTE_PIECES = [f"<0x{value:02X}>" for value in range(256)]
_BYTE_VALUES = {piece: bytes([value]) for value, piece in enumerate(_BYTE_PIECES)}

Token = tuple[str, str, str]  # the mark before it, its text, the mark after it


class MosesBpe(LearntSubwords):
    """A piece that training never saw is spelt in bytes, with a space byte where a word ends."""

    JOINER = _JOINS_NEXT

    @cached_property
    def _pieces(self) -> dict[str, None]:
        return dict.fromkeys((self.preprocessing.folder / _PIECES).read_bytes().decode().split())

    @cached_property
    def _bpe(self) -> BPE:
        return self._read_codes(None)

    @cached_property
    def _bpe_into_known(self) -> BPE:
        return self._read_codes({_without_first_mark(piece) for piece in self._pieces})

    def _read_codes(self, known: set[str] | None) -> BPE:
        with (self.preprocessing.folder / _CODES).open(encoding="utf-8") as codes:
            return BPE(codes, separator=_JOINS_NEXT, vocab=known)

    def learn(self, units: dict[str, Counter[str]], size: int) -> None:
        """`size` counts merges, as it does in the papers that use this tool."""
        tokens: Counter[Token] = Counter()
        words: Counter[str] = Counter()
        for lang, counts in units.items():
            for unit, count in counts.items():
                for token in self._tokens(unit, lang):
                    tokens[token] += count
                    words[token[1]] += count
        if all(len(word) < 2 for word in words):
            raise UserError("subword-nmt cannot learn from this text: no word has two characters")
        listing = [f"{word} {count}" for word, count in words.items()]
        with (
            (self.preprocessing.folder / _CODES).open("w", encoding="utf-8") as codes,
            contextlib.redirect_stderr(io.StringIO()),  # its own progress bar and remarks
        ):
            learn_bpe(listing, codes, size, min_frequency=min(2, max(words.values())), is_dict=True)
        pieces: Counter[str] = Counter()
        for token, count in tokens.items():
            pieces.update(dict.fromkeys(_segment(self._bpe, token), count))
        ranked = "".join(f"{piece}\n" for piece, _ in pieces.most_common())
        (self.preprocessing.folder / _PIECES).write_bytes(ranked.encode())

    def vocabulary(self) -> list[str]:
        return [*RESERVED, *_BYTE_PIECES, *self._pieces]

    def plain_units(self, text: str) -> list[str]:
        return text.split() if self.preprocessing.moses else stretches(text)

    def split(self, text: str, lang: str) -> list[str]:
        pieces = []
        for token in self._tokens(text, lang):
            segments = _segment(self._bpe, token)
            if not all(piece in self._pieces for piece in segments):
                segments = _segment(self._bpe_into_known, token)
            for piece in segments:
                if piece in self._pieces:
                    pieces.append(piece)
                else:
                    pieces.extend(_BYTE_PIECES[value] for value in _spell(piece))
        return pieces

    def _join(self, pieces: list[str]) -> str:
        spelt = b"".join(_BYTE_VALUES.get(piece) or _spell(piece) for piece in pieces)
        return (
            spelt.replace(b" " + _BACKSPACE, b"").replace(_BACKSPACE, b"").decode(errors="replace")
        )

    def _tokens(self, text: str, lang: str) -> Iterator[Token]:
        if self.preprocessing.moses:
            yield from (("", word, "") for word in text.split())
            return
        text = " ".join(stretches(text))
        # Moses would turn its own placeholder, DOTMULTI, into a full stop.
        lang = self.preprocessing.moses_language(lang)
        words = moses_tokens(text.replace("MULTI", "MULTX"), lang, False, split_last_stop=False)
        before, position = "", 0
        for word, following in zip(words, [*words[1:], ""], strict=False):
            start = position + (text[position] == " ")
            position = start + len(word)
            touches = bool(following) and text[position] != " "
            # The mark goes on the punctuation, so that a word has the same pieces everywhere.
            after = _JOINS_NEXT if touches and following[0].isalnum() else ""
            yield before, text[start:position], after
            before = _JOINS_LAST if touches and not after else ""


def _segment(bpe: BPE, token: Token) -> list[str]:
    before, word, after = token
    pieces = bpe.segment_tokens([word])
    pieces[-1] += after
    pieces[0] = before + pieces[0]
    return pieces


def _without_first_mark(piece: str) -> str:
    is_the_sign_itself = piece in (_JOINS_LAST, _JOINS_LAST + _JOINS_NEXT)
    return piece if is_the_sign_itself else piece.removeprefix(_JOINS_LAST)


def _spell(piece: str) -> bytes:
    text = _without_first_mark(piece)
    spelt = text.removesuffix(_JOINS_NEXT) if text.endswith(_JOINS_NEXT) else text + " "
    return (b"" if text == piece else _BACKSPACE) + spelt.encode()
