"""One function over many batches, on all cores."""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from .machine import cores, die_with_parent

_BATCHES_ALONE = 2  # so little work is done before workers would be ready
_MOST_WORKERS = 8  # more would wait for the process that feeds them

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_inherited: list[Callable[..., object]] = []  # by forked workers, so that it is never pickled


def in_workers(function: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """Like `map`. Only a few batches are in memory at a time."""
    batches = iter(batches)
    yield from map(function, islice(batches, _BATCHES_ALONE))
    following = list(islice(batches, 1))
    count = min(cores(), _MOST_WORKERS)
    if not following or count == 1 or sys.platform != "linux":
        yield from map(function, chain(following, batches))
        return
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(count, context, _begin, (function,)) as pool:
        waiting: deque[Future[Result]] = deque()
        for batch in chain(following, batches):
            waiting.append(pool.submit(_call, batch))  # type: ignore[arg-type]
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _begin(function: Callable[..., object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if arrange := die_with_parent():
        arrange()
    _inherited.append(function)


def _call(batch: object) -> object:
    return _inherited[-1](batch)
