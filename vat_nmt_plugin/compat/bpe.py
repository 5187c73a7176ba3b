"""`--bpe vat_nmt`: lets fairseq's commands read and print real text."""

from dataclasses import dataclass, field
from pathlib import Path

from fairseq.data.encoders import register_bpe
from fairseq.dataclass import FairseqDataclass

from ..errors import refuse, refusing
from ..text.subword_folder import load_subwords
from ..text.unicode_form import Alphabet, canonical


@dataclass
class SubwordConfig(FairseqDataclass):
    subword_dir: str = field(
        default="", metadata={"help": "the subwords/ folder of prepared data or of a run"}
    )


@register_bpe("vat_nmt", dataclass=SubwordConfig)
class VatNmtSubwords:
    def __init__(self, cfg: SubwordConfig) -> None:
        folder = cfg.subword_dir or refuse("--bpe vat_nmt needs --subword-dir DATA/subwords")
        with refusing():
            self.subwords = load_subwords(Path(folder))
            self.alphabet = Alphabet(self.subwords.vocabulary())

    def encode(self, line: str) -> str:
        return " ".join(
            self.subwords.encode(self.alphabet.spell(canonical(line)), self.subwords.src)
        )

    def decode(self, pieces: str) -> str:
        return self.subwords.decode(pieces.split(), self.subwords.tgt)
