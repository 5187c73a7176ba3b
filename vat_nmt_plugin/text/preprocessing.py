"""What papers do to text before subwords: normalisation, Moses tokenisation and letter case."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .casing import lower
from .languages import base_language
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
    language_rules: bool = False  # whether Turkish is cased as such, and `deu` tokenised as `de`

    def casing(self, lang: str) -> str:
        """The language whose rules of letter case apply, or "" for Unicode's general ones."""
        return lang if self.language_rules else ""

    def moses_language(self, lang: str) -> str:
        return base_language(lang) if self.language_rules else lang

    def forward(self, line: str, lang: str) -> str:
        line = self._uncased(line, lang)
        if self.case == "true":
            truecaser = moses_tool("Truecaser", self._truecase_model(lang))
            return truecaser.truecase(line, return_str=True, use_known=True)
        return lower(line, self.casing(lang)) if self.case == "lower" else line

    def backward(self, text: str, lang: str) -> str:
        if self.case == "true":
            text = moses_tool("Detruecaser").detruecase(text, return_str=True)
        if self.moses:
            detokenizer = moses_tool("Detokenizer", self.moses_language(lang))
            return detokenizer.detokenize(text.split(), unescape=self.escape)
        return text

    def learn_case(self, lines: Iterable[str], lang: str) -> None:
        sentences = (self._uncased(line, lang).split() for line in lines)
        moses_tool("Truecaser").train(sentences, save_to=self._truecase_model(lang))

    def _uncased(self, line: str, lang: str) -> str:
        if not (self.normalize or self.moses):
            return line
        lang = self.moses_language(lang)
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
