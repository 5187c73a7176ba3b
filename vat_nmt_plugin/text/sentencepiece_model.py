"""Subwords by sentencepiece BPE, on text as it comes."""

import io
import re
from pathlib import Path

import sentencepiece

from ..errors import UserError
from .subwords import RESERVED, Corpus, Subwords, squeeze_spaces

_MODEL = "sentencepiece.model"
_SAMPLE_LINES = 2_000_000  # bounds the trainer's memory on large corpora
# sentencepiece would read its own word mark in the text as a space. The stand-in is white space
# to Python, so squeezed text never holds it, and an unknown character to sentencepiece.
_SPACE_MARK, _ESCAPED_MARK = "\u2581", "\x1f"


class SentencePieces(Subwords):
    def __init__(self, folder: Path, src: str, tgt: str) -> None:
        super().__init__(folder, src, tgt)
        self.model = sentencepiece.SentencePieceProcessor(
            model_proto=(folder / _MODEL).read_bytes()
        )

    @staticmethod
    def learn(corpus: Corpus, folder: Path, size: int) -> None:
        model = io.BytesIO()
        sentencepiece.set_random_generator_seed(1)
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(squeeze_spaces(line) for line, _ in corpus()),
                model_writer=model,
                model_type="bpe",
                vocab_size=size,
                hard_vocab_limit=False,  # a small corpus may not fill the vocabulary
                normalization_rule_name="identity",  # the default rewrites x² as x2
                byte_fallback=True,
                character_coverage=0.9999,
                control_symbols=list(RESERVED),
                pad_id=3,  # so that `size` counts all of fairseq's four special symbols
                input_sentence_size=_SAMPLE_LINES,
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error)):
                raise UserError(
                    f"--vocab-size {size} is too small: the text's characters, the 256 bytes "
                    f"and the reserved symbols alone need {needed[1]}"
                ) from error
            raise UserError(f"sentencepiece cannot learn from this text: {error}") from error
        (folder / _MODEL).write_bytes(model.getvalue())

    def vocabulary(self) -> list[str]:
        model = self.model
        ids = [i for i in range(len(model)) if not (model.is_control(i) or model.is_unknown(i))]
        return [*RESERVED, *model.id_to_piece(ids)]

    def _split(self, line: str, lang: str) -> list[str]:
        return self.model.encode(line.replace(_SPACE_MARK, _ESCAPED_MARK), out_type=str)

    def _join(self, pieces: list[str], lang: str) -> str:
        return (
            self.model.decode_pieces(pieces).replace(_ESCAPED_MARK, _SPACE_MARK) if pieces else ""
        )
