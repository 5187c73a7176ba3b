"""Scores by sacreBLEU, with each segment's statistics kept so that they can be resampled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from ..text.languages import base_language, has_word_spaces, script_of
from ..text.moses_tokens import moses_tokens
from .task import Lines, Scorer


class Score(NamedTuple):
    score: float
    signature: str


class TextScorer:
    """It holds one segment's n-grams at a time, so that memory does not grow with the test set."""

    def __init__(
        self,
        metric: BLEU | CHRF,
        references: Sequence[Lines],
        tokenize: Callable[[str], str] = str,
    ) -> None:
        if len({*map(len, references)}) != 1:  # sacreBLEU would cut the longer ones in silence
            raise ValueError("the references differ in length")
        self._metric, self._references, self._tokenize = metric, references, tokenize
        metric.num_refs = len(references)
        self.signature = str(metric.get_signature())

    def statistics(self, outputs: Sequence[Lines]) -> np.ndarray:
        segments = len(self._references[0])
        for lines in outputs:
            if len(lines) != segments:
                raise ValueError(f"{len(lines)} translations for {segments} references")
        table = np.zeros((len(outputs), segments, len(self._counts([""], [""])[0])), np.uint16)
        for segment in range(segments):
            references = [lines[segment] for lines in self._references]
            counts = self._counts([lines[segment] for lines in outputs], references)
            if max(map(max, counts)) > np.iinfo(table.dtype).max:
                table = table.astype(np.uint32)
            table[:, segment] = counts
        return table

    def scores(self, sums: np.ndarray) -> np.ndarray:
        rows = sums.astype(float).tolist()
        return np.array([self._metric._compute_score_from_stats(row).score for row in rows])

    def _counts(self, translations: list[str], references: list[str]) -> list[list[int]]:
        metric = self._metric
        wanted = metric._extract_reference_info([self._prepared(line) for line in references])
        counts = {  # noise leaves many translations as they were
            line: metric._compute_segment_statistics(self._prepared(line), wanted)
            for line in set(translations)
        }
        return [counts[line] for line in translations]

    def _prepared(self, line: str) -> str:
        return self._metric._preprocess_segment(self._tokenize(normalize("NFC", line)))


def corpus_score(scorer: Scorer, lines: Lines) -> float:
    return float(scorer.scores(scorer.statistics([lines]).sum(1))[0])


def segment_scores(scorer: Scorer, lines: Lines) -> np.ndarray:
    return scorer.scores(scorer.statistics([lines])[0])


def bleu_tokenizer(lang: str) -> str:
    """By the script. sacreBLEU's own choices for Japanese and Korean need MeCab's dictionaries."""
    if script_of(lang) in ("Hans", "Hant", "Hani"):
        return "zh"
    return "13a" if has_word_spaces(lang) and base_language(lang) != "ko" else "char"


def bleu_scorer(
    references: Sequence[Lines], *, lowercase: bool = False, lang: str = "en"
) -> TextScorer:
    return TextScorer(BLEU(lowercase, tokenize=bleu_tokenizer(lang)), references)


def chrf_scorer(
    references: Sequence[Lines], *, lowercase: bool = False, word_order: int = 0
) -> TextScorer:
    """With a `word_order` of 2 it is chrF++."""
    return TextScorer(CHRF(word_order=word_order, lowercase=lowercase), references)


def tokenized_bleu_scorer(references: Sequence[Lines], lang: str, *, lowercase: bool) -> TextScorer:
    """BLEU over Moses tokens, as most papers report it. It is not comparable with sacreBLEU."""
    metric, rules = BLEU(lowercase, tokenize="none"), base_language(lang)
    return TextScorer(metric, references, lambda line: " ".join(moses_tokens(line, rules)))


def bleu(
    translations: Lines, *references: Lines, lowercase: bool = False, lang: str = "en"
) -> Score:
    scorer = bleu_scorer(references, lowercase=lowercase, lang=lang)
    return Score(corpus_score(scorer, translations), scorer.signature)


def consistency(clean: Lines, noisy: Lines, *, lowercase: bool = False, lang: str = "en") -> float:
    """CONSIS: the harmonic mean of the two outputs' BLEU against each other."""
    one = bleu(clean, noisy, lowercase=lowercase, lang=lang).score
    other = bleu(noisy, clean, lowercase=lowercase, lang=lang).score
    return 2 * one * other / (one + other) if one + other else 0.0
