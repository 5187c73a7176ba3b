"""How fairseq forms batches, and deals them out to ranks."""

import contextlib
import math
import os
import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fairseq.data import FairseqDataset, iterators
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from ..runtime.launcher import SHARE_BATCHES
from .wrapping import Stock


def with_the_remainder(
    stock: Stock, indices: Iterable[int], *args: object, **options: object
) -> list[np.ndarray]:
    if not isinstance(indices, np.ndarray):
        indices = np.fromiter(indices, dtype=np.int64)
    batches = stock(indices, *args, **options)
    left_over = indices[sum(map(len, batches)) :]
    return [*batches, left_over] if len(left_over) else batches


def as_in_the_first_epoch(
    stock: Stock,
    task: FairseqTask,
    dataset: FairseqDataset,
    *args: object,
    epoch: int = 1,
    **options: object,
) -> iterators.EpochBatchIterator:
    rebuilt = options.get("disable_iterator_cache") or options.get("update_epoch_batch_itr")
    if rebuilt or not task.can_reuse_epoch_itr(dataset) or dataset in task.dataset_to_epoch_iter:
        return stock(task, dataset, *args, epoch=epoch, **options)
    iterator = stock(task, dataset, *args, epoch=1, **options)
    iterator.epoch = max(epoch, 1)
    dataset.set_epoch(epoch)
    return iterator


def share_each_update(trainer: Trainer) -> None:
    """As far as an update's batches divide among the ranks, they are dealt out whole."""
    optimization, ranks = trainer.cfg.optimization, trainer.data_parallel_world_size
    trainer.asked_update_freq = optimization.update_freq[-1]
    trainer.teams = ranks  # the ranks of one team divide the rows of a batch
    if os.environ.get(SHARE_BATCHES):
        trainer.teams = math.gcd(ranks, *optimization.update_freq)
        optimization.update_freq = [count // trainer.teams for count in optimization.update_freq]


@dataclass(frozen=True)
class _ShareOfRows:
    collate: Callable[[Sequence[object]], object]
    member: int
    members: int

    def __call__(self, rows: Sequence[object]) -> object:
        """An empty share is no batch, and fairseq then runs a dummy one."""
        return self.collate(rows[self.member :: self.members])


def shared_among_ranks(
    stock: Stock, trainer: Trainer, *args: object, **options: object
) -> iterators.EpochBatchIterator:
    dummy = trainer._dummy_batch
    iterator = stock(trainer, *args, **options)
    members = trainer.data_parallel_world_size // trainer.teams
    if isinstance(iterator.collate_fn, _ShareOfRows):  # that of the last epoch, used again
        trainer.reset_dummy_batch(dummy)
    elif members > 1:
        member, team = divmod(trainer.data_parallel_rank, trainer.teams)
        iterator.num_shards, iterator.shard_id = trainer.teams, team
        iterator.collate_fn = _ShareOfRows(iterator.collate_fn, member, members)
    return iterator


def language_pair(stock: Stock, path: str) -> Sequence[str | None]:
    """From a name such as `train.pt-BR-en.en.idx`, whose last code is one of the two."""
    for file in sorted(Path(path).glob("*.*-*-*.*.idx")):
        *_, pair, lang, _ = file.name.split(".")
        if pair.startswith(f"{lang}-"):
            return lang, pair.removeprefix(f"{lang}-")
    return stock(path)


def stop_reading_threads() -> None:
    for reader in threading.enumerate():
        while isinstance(reader, iterators.BackgroundConsumer) and reader.is_alive():
            reader._max_len = 0
            with contextlib.suppress(queue.Empty):
                reader._queue.get(timeout=0.01)
