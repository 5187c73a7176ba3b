"""Commands that answer line for line: in batches for a file, and at once for a line that waits."""

import os
import queue
import stat
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from ..corpora.plain import stream_lines
from ..storage.files import atomic

_WINDOW_LINES = 10_000  # sorted by length and answered together; bounds memory

LineFilter = Callable[[list[str]], Iterable[str]]


def filter_lines(source: Path | None, target: Path | None, load: Callable[[], LineFilter]) -> None:
    """Without paths, from standard input to standard output."""
    windows = _windows(source)  # a pipe fills up while the model loads
    with ExitStack() as stack:
        sink = sys.stdout.buffer
        if target:
            # A device or pipe such as /dev/null must be written to, not replaced.
            special = target.exists() and not target.is_file()
            draft = target if special else stack.enter_context(atomic(target))
            sink = stack.enter_context(draft.open("wb"))
        convert = load()
        for window in windows:
            sink.writelines(f"{line}\n".encode() for line in convert(window))
            sink.flush()


def _windows(source: Path | None) -> Iterator[list[str]]:
    # Not sys.stdin itself: Python aborts if it ends while a thread is reading from that.
    stream = open(source or sys.stdin.fileno(), "rb", closefd=bool(source))  # noqa: SIM115
    lines = stream_lines(stream, source or "standard input")
    if stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        return iter(lambda: list(islice(lines, _WINDOW_LINES)), [])
    return _Arrivals(lines).windows()


class _Arrivals:
    """A thread reads ahead, so that a window is whatever has come by the time it is wanted."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._arrived: queue.Queue[str | None] = queue.Queue(_WINDOW_LINES)
        self._fault: Exception | None = None
        threading.Thread(target=self._read, args=[lines], daemon=True).start()

    def _read(self, lines: Iterator[str]) -> None:
        try:
            for line in lines:
                self._arrived.put(line)
        except Exception as fault:  # it is raised where the command can report it
            self._fault = fault
        self._arrived.put(None)

    def windows(self) -> Iterator[list[str]]:
        window: list[str] = []
        while (line := self._arrived.get()) is not None:
            window.append(line)
            if self._arrived.empty() or len(window) == _WINDOW_LINES:
                yield window
                window = []
        if window:
            yield window
        if self._fault:
            raise self._fault
