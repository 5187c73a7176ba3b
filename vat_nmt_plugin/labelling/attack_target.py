"""A classifier or tagger under attack."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch

from ..text.words import Sentence
from .line_labeller import LineLabeller
from .metrics import LabelScorer, label_metrics

Lines = Sequence[str]


class LabelTarget:
    """A classifier is beaten once its label is wrong. A tagger's loss is raised all the way."""

    is_often_sorted = True  # by label

    def __init__(self, predictor: LineLabeller) -> None:
        self.predictor, self.scheme = predictor, predictor.scheme
        self.goal = np.inf if self.scheme.is_tagging else 1e-12
        self._numbers = {label: number for number, label in enumerate(self.scheme.labels)}

    @contextmanager
    def workers(self) -> Iterator[Executor]:
        """One: half of a query is Python, which threads cannot share."""
        pool = ThreadPoolExecutor(1)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)

    def outputs(self, sources: Lines) -> list[str]:
        return self.predictor.label(sources)

    def fits(self, source: str, _reference: str) -> bool:
        pieces = self.predictor.pieces
        return pieces.count(source) < pieces.limit

    def sentence(self, source: str) -> Sentence:
        """Of a pair only the second text, as a hypothesis, is open to attack."""
        first, tab, last = source.rpartition("\t")
        own = Sentence.of(last)
        return Sentence(own.words, [first + tab + own.gaps[0], *own.gaps[1:]])

    def __call__(self, reference: str, sources: Sequence[str]) -> list[float]:
        """By how much the likeliest wrong label leads; or a tagger's loss in nats."""
        logits = self.predictor.logits(sources)[0].double()
        right = torch.tensor([self._numbers[x] for x in self.scheme.split(reference)])
        right = right.repeat(len(sources))[:, None]
        if self.scheme.is_tagging:
            return (-logits.log_softmax(-1).gather(1, right)).view(len(sources), -1).sum(1).tolist()
        probs = logits.softmax(-1)
        return (probs.scatter(1, right, 0.0).amax(-1) - probs.gather(1, right)[:, 0]).tolist()

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        table = self.predictor.model.encoder.embed_tokens.get_parameter("weight").numpy()
        pieces = self.predictor.pieces
        return np.stack([table[pieces.of_word(word) or [pieces.pad]].mean(0) for word in words])

    def scores(self, outputs: Lines, references: Sequence[Lines]) -> dict[str, float]:
        metrics = label_metrics(self.scheme)
        return {x: LabelScorer(x, self.scheme, references[0]).score(outputs) for x in metrics}

    def damage(self, texts: Sequence[Lines], references: Sequence[Lines]) -> dict[str, float]:
        """Success is the share of the texts with a right label that have fewer afterwards."""
        scorer = LabelScorer("accuracy", self.scheme, references[0])
        before, after = scorer.statistics(texts[2:])[..., 0]
        success = 100 * np.sum(after < before) / max(int(np.sum(before > 0)), 1)
        return self.scores(texts[3], references) | {"success": float(success)}
