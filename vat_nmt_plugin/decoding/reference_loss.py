"""A translation model as an attack sees it: the reference's loss for any source text."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..criterions.model_support import choose_passes
from ..evaluation.attacks.search import Swaps
from ..models.packed_passes import PackedPasses
from ..models.passes import Passes
from ..objectives.precision import Precision
from ..text.case_markers import MARKERS
from ..text.unicode_form import Alphabet, canonical
from ..text.words import Sentence
from .fairseq_decoder import FairseqDecoder
from .loading import load_model
from .search import Search
from .stored_model import StoredModel

_BATCH_PIECES = 2048
_MOST_PIECES = 250


class ReferenceLoss:
    goal = np.inf  # no damage ends a search early

    def __init__(self, stored: StoredModel) -> None:
        self.subwords, self.decoder = stored.subwords, FairseqDecoder(load_model(stored), Search())
        self.model = self.decoder.model.requires_grad_(False)
        self._tags = stored.source_tag.split(), stored.target_tag.split()
        self._alphabet = Alphabet(self.decoder.sources.symbols)
        self._passes = choose_passes(self.model, searches=False)[0]

    @contextmanager
    def workers(self) -> Iterator[Executor]:
        """A core for each sentence is faster than all cores on one sentence's small products."""
        cores = torch.get_num_threads()
        count = cores if self._passes is PackedPasses else 1  # stock passes hook shared modules
        pool = ThreadPoolExecutor(
            count, initializer=torch.set_num_threads, initargs=(cores // count,)
        )
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(cores)

    def fits(self, source: str, reference: str) -> bool:
        lengths = len(self._pieces(source)), len(self._target(reference))
        return max(lengths) <= min(_MOST_PIECES, min(self.model.max_positions()) // 2)

    @torch.inference_mode()
    def __call__(self, reference: str, sources: Sequence[str]) -> list[float]:
        """In nats, summed over the reference's pieces."""
        target, encoded = self._target(reference), [*map(self._pieces, sources)]
        size = max(_BATCH_PIECES // max(len(target), len(encoded[0])), 1)
        batches = (encoded[start : start + size] for start in range(0, len(encoded), size))
        return torch.cat(
            [self._losses(self._run(batch, target), target) for batch in batches]
        ).tolist()

    def gains(
        self, sentence: Sentence, reference: str, swaps: Swaps, moves: Sequence[tuple[int, str]]
    ) -> list[float]:
        """How much each further swap should raise the loss, to first order in the embeddings."""
        words = [swaps.get(place, word) for place, word in enumerate(sentence.words)]
        current, target = Sentence(words, sentence.gaps), self._target(reference)
        pieces = self._pieces(current.with_swaps({}))
        is_text = torch.tensor([[piece not in MARKERS] for piece in [*pieces, "</s>"]])
        passes = self._run([pieces], target)
        delta = torch.zeros_like(passes.embeddings("enc"), requires_grad=True)
        (gradient,) = torch.autograd.grad(self._losses(passes, target, delta), delta)
        slopes = {}
        for place in {place for place, _ in moves}:
            before = Sentence(current.words[:place], current.gaps[: place + 1]).with_swaps({})
            first, last = (len(self._pieces(x)) for x in (before, before + current.words[place]))
            slopes[place] = (gradient * is_text)[min(first, last - 1) : last].sum(0).numpy()
        new = self.word_vectors([word for _, word in moves])
        old = self.word_vectors([current.words[place] for place, _ in moves])
        return [
            float(step @ slopes[place]) for step, (place, _) in zip(new - old, moves, strict=True)
        ]

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """The mean embedding of each word's pieces."""
        table, index = self.model.encoder.embed_tokens.weight.numpy(), self.decoder.sources.index
        no_text = (*MARKERS, *self._tags[0])
        spelt = ([x for x in self._pieces(word) if x not in no_text] or [""] for word in words)
        return np.stack([table[[*map(index, pieces)]].mean(0) for pieces in spelt])

    def _pieces(self, source: str) -> list[str]:
        text = self._alphabet.spell(canonical(source))
        return self._tags[0] + self.subwords.encode(text, self.subwords.src)

    def _target(self, reference: str) -> Tensor:
        pieces = self._tags[1] + self.subwords.encode(reference, self.subwords.tgt)
        targets = self.decoder.targets
        return torch.tensor([*map(targets.index, pieces), targets.eos()])

    def _run(self, batch: list[list[str]], target: Tensor) -> Passes:
        net_input = self.decoder.net_input(batch)
        net_input["prev_output_tokens"] = target.roll(1).expand(len(batch), -1)
        return self._passes(self.model, net_input, Precision(torch.float32))

    def _losses(self, passes: Passes, target: Tensor, delta: Tensor | None = None) -> Tensor:
        states = passes.decode(passes.encode(delta), None)
        features = passes.bottleneck(states) if passes.bottleneck else states
        targets = target.repeat(len(states) // len(target))
        losses = F.cross_entropy(
            F.linear(features, *passes.output_layer()), targets, reduction="none"
        )
        return losses.view(-1, len(target)).sum(1)
