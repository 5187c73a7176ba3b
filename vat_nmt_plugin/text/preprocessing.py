"""What papers do to text before subwords: normalisation, Moses tokenisation and letter case."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .moses_tokens import moses_tokens, moses_tool

CASES = ("markers", "keep", "lower", "true")


@dataclass(frozen=True)
class Preprocessing:
    """Each step loses something, so all are off by default."""

    folder: Path
    normalize: bool = False
    moses: bool = False
    escape: bool = True  # of the Moses tokens: ' becomes &apos;
    split_last_stop: bool = True
    split_hyphens: bool = False
    case: str = "keep"

    def forward(self, line: str, lang: str) -> str:
        line = self._uncased(line, lang)
        if self.case == "true":
            truecaser = moses_tool("Truecaser", self._truecase_model(lang))
            return truecaser.truecase(line, return_str=True, use_known=True)
        return line.lower() if self.case == "lower" else line

    def backward(self, text: str, lang: str) -> str:
        if self.case == "true":
            text = moses_tool("Detruecaser").detruecase(text, return_str=True)
        if self.moses:
            return moses_tool("Detokenizer", lang).detokenize(text.split(), unescape=self.escape)
        return text

    def learn_case(self, lines: Iterable[str], lang: str) -> None:
        sentences = (self._uncased(line, lang).split() for line in lines)
        moses_tool("Truecaser").train(sentences, save_to=self._truecase_model(lang))

    def _uncased(self, line: str, lang: str) -> str:
        if self.normalize:
            line = moses_tool("PunctNormalizer", lang).normalize(line)
        if not self.moses:
            return line
        text = " ".join(moses_tokens(line, lang, self.escape, self.split_last_stop))
        if self.split_hyphens:
            hyphen, spaced = moses_tool("Tokenizer", lang).AGGRESSIVE_HYPHEN_SPLIT
            text = hyphen.sub(spaced, text)
        return text

    def _truecase_model(self, lang: str) -> str:
        return str(self.folder / f"truecase.{lang}")
