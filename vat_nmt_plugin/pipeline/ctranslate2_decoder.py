"""Pieces in, pieces out, by CTranslate2. A converted run needs neither torch nor fairseq."""

import contextlib
import json
import os
import shutil
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

import ctranslate2

from ..files import atomic, write_json
from ..machine import cores
from .search import Found, Limit, Pieces, Search
from .stored_model import StoredModel

_FACTS = "facts.json"


class CTranslate2Decoder:
    batch_pieces = 2_500  # source pieces x beam

    def __init__(self, files: dict[str, bytes], positions: int, search: Search) -> None:
        self.files, self.positions, self.settings = files, positions, search
        self._engine: Any = None

    @classmethod
    def open(cls, stored: StoredModel, search: Search) -> "CTranslate2Decoder | str":
        """The decoder, or the reason why the model does not convert."""
        with contextlib.ExitStack() as stack:
            if stored.run and os.access(stored.run.path, os.W_OK):
                cache = stored.run.converted
            else:
                cache = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            folder = cache / f"{stored.fingerprint[:16]}-{ctranslate2.__version__}"
            if not folder.exists():
                _convert(stored, folder)
            facts = json.loads((folder / _FACTS).read_bytes())
            files = {path.name: path.read_bytes() for path in folder.iterdir()}
        return facts["obstacle"] or cls(files, facts["positions"], search)

    def decode(self, batches: Sequence[Sequence[Pieces]], limit: Limit) -> Iterator[list[Found]]:
        """Each batch has its longest source first."""
        search, samples = self.settings, self.settings.sample_from is not None
        if samples or not self._engine:
            # A worker seeds its generator once, so a repeatable sample needs one new worker.
            ctranslate2.set_random_seed(search.seed)
            workers, threads = (1, cores()) if samples else (cores(), 1)
            self._engine = ctranslate2.Translator(
                "", files=dict(self.files), inter_threads=workers, intra_threads=threads
            )
        pending: deque[tuple[list[Any], int]] = deque()
        for batch in batches:
            most = min(limit(len(batch[0])), self.positions - 1)
            futures = self._engine.translate_batch(
                [list(pieces) for pieces in batch],
                asynchronous=True,
                beam_size=search.beam,
                num_hypotheses=search.beam,
                sampling_topk=search.sample_from if samples else 1,
                max_input_length=0,
                max_decoding_length=most,
            )
            pending.append((futures, most))
            if len(pending) > 2 * cores():  # enough to keep every worker busy
                yield _collect(*pending.popleft())
        yield from starmap(_collect, pending)


def _collect(futures: list[Any], most: int) -> list[Found]:
    beams = (future.result().hypotheses for future in futures)
    return [(beam[0], max(map(len, beam)) >= most) for beam in beams]


def _convert(stored: StoredModel, folder: Path) -> None:
    from .checkpoints import load_model
    from .conversion import conversion_obstacle, write_ctranslate2

    model = load_model(stored)
    obstacle = conversion_obstacle(model)
    for stale in folder.parent.glob("[0-9a-f]*"):
        if stale != folder:
            shutil.rmtree(stale, ignore_errors=True)
    try:
        with atomic(folder) as draft:
            write_json(
                draft / _FACTS, {"obstacle": obstacle, "positions": min(model.max_positions())}
            )
            if not obstacle:
                write_ctranslate2(model, draft)
    except OSError:
        if not folder.exists():  # otherwise another process has just done the same
            raise
