"""Subwords by sentencepiece BPE, on text as it comes."""

import io
import re
from collections import Counter
from functools import cached_property

import sentencepiece

from ..errors import UserError
from .subwords import RESERVED, LearntSubwords

_MODEL = "sentencepiece.model"
# sentencepiece would read its own word mark in the text as a space. The stand-in is white space
# to Python, so squeezed text never holds it, and an unknown character to sentencepiece.
_SPACE_MARK, _ESCAPED_MARK = "\u2581", "\x1f"


class SentencePieces(LearntSubwords):
    @cached_property
    def model(self) -> sentencepiece.SentencePieceProcessor:
        proto = (self.preprocessing.folder / _MODEL).read_bytes()
        return sentencepiece.SentencePieceProcessor(model_proto=proto)

    def learn(self, units: dict[str, Counter[str]], size: int) -> None:
        # The trainer would begin by counting words itself, with the whole text in memory.
        words = sum(units.values(), Counter[str]())
        model = io.BytesIO()
        sentencepiece.set_random_generator_seed(1)
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(f"{word}\t{count}" for word, count in words.items()),
                input_format="tsv",
                model_writer=model,
                model_type="bpe",
                vocab_size=size,
                hard_vocab_limit=False,  # a small corpus may not fill the vocabulary
                normalization_rule_name="identity",  # the default rewrites x² as x2
                byte_fallback=True,
                character_coverage=0.9999,
                control_symbols=list(RESERVED),
                pad_id=3,  # so that `size` counts all of fairseq's four special symbols
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error)):
                raise UserError(
                    f"--vocab-size {size} is too small: the text's characters, the 256 bytes "
                    f"and the reserved symbols alone need {needed[1]}"
                ) from error
            raise UserError(f"sentencepiece cannot learn from this text: {error}") from error
        (self.preprocessing.folder / _MODEL).write_bytes(model.getvalue())

    def vocabulary(self) -> list[str]:
        model = self.model
        ids = [i for i in range(len(model)) if not (model.is_control(i) or model.is_unknown(i))]
        return [*RESERVED, *model.id_to_piece(ids)]

    def split(self, text: str, lang: str) -> list[str]:
        return self.model.encode(text.replace(_SPACE_MARK, _ESCAPED_MARK), out_type=str)

    def _join(self, pieces: list[str]) -> str:
        return (
            self.model.decode_pieces(pieces).replace(_ESCAPED_MARK, _SPACE_MARK) if pieces else ""
        )
