"""Pieces in, pieces out, by CTranslate2. It needs neither torch nor fairseq."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import starmap

import ctranslate2

from ..runtime.machine import cores
from .search import Beam, Limit, Pieces, Search


class CTranslate2Decoder:
    batch_pieces = 2_500

    def __init__(self, files: dict[str, bytes], positions: int, search: Search) -> None:
        self.files, self.positions, self.settings = files, positions, search
        self._engine = self._new_engine(workers=cores())

    def _new_engine(self, workers: int) -> ctranslate2.Translator:
        return ctranslate2.Translator(
            "", files=dict(self.files), inter_threads=workers, intra_threads=cores() // workers
        )

    def decode(
        self, batches: Sequence[Sequence[Pieces]], limit: Limit, prefix: Pieces
    ) -> Iterator[list[Beam]]:
        search, engine = self.settings, self._engine
        if search.sample_from is not None:
            # A worker seeds its generator once, so a repeatable sample needs one new worker.
            ctranslate2.set_random_seed(search.seed)
            engine = self._new_engine(workers=1)
        pending: deque[tuple[list[ctranslate2.AsyncTranslationResult], int]] = deque()
        for batch in batches:
            most = min(limit(len(batch[0])), self.positions - 1)
            futures = engine.translate_batch(
                [list(pieces) for pieces in batch],
                [list(prefix)] * len(batch) if prefix else None,
                asynchronous=True,
                beam_size=search.beam,
                num_hypotheses=search.beam,
                return_scores=True,
                sampling_topk=1 if search.sample_from is None else search.sample_from,
                max_input_length=0,
                max_decoding_length=most,
            )
            pending.append((futures, most))
            if len(pending) > 2 * cores():  # enough to keep every worker busy
                yield _collect(*pending.popleft())
        yield from starmap(_collect, pending)

    def log_probabilities(self, pairs: Sequence[tuple[Pieces, Pieces]]) -> list[Sequence[float]]:
        results = self._engine.score_batch(
            [list(source) for source, _ in pairs],
            [list(target) for _, target in pairs],
            max_batch_size=self.batch_pieces,
            batch_type="tokens",
            max_input_length=0,
        )
        return [result.log_probs[:-1] for result in results]


def _collect(futures: list[ctranslate2.AsyncTranslationResult], most: int) -> list[Beam]:
    beams = []
    for future in futures:
        result = future.result()
        outputs = result.hypotheses
        beams.append(Beam(outputs, result.scores, max(map(len, outputs)) >= most))
    return beams
