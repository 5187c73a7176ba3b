"""Curves and cost, read from a run's log."""

import json
import math
import re
from pathlib import Path

from .records import Record

RECORD = re.compile(r"\| (train_inner|valid) \| (\{.*\})$")
_PRECISION = re.compile(r"computing in (.+?) through")
_INTERVAL = re.compile(r"'log_interval': (\d+)")
_MOST_POINTS = 200

Curve = list[tuple[int, float]]
_ByUpdate = dict[int, dict[str, str]]  # so that what a resumed run repeats replaces what was lost


class TrainingLog(Record):
    updates: int
    seconds: float
    tokens_per_second: float
    precision: str
    train_nll: Curve
    valid_nll: Curve


def read_training_log(path: Path) -> TrainingLog | None:
    if not path.is_file():
        return None
    training: _ByUpdate = {}
    development: _ByUpdate = {}
    precision, interval = "unknown", 1
    with path.open(encoding="utf-8", errors="replace") as log:
        for line in log:
            if record := RECORD.search(line):
                stats = json.loads(record[2])
                if record[1] == "valid":
                    development[int(stats["valid_num_updates"])] = stats
                else:
                    training[int(stats["num_updates"])] = stats
            elif found := _PRECISION.search(line):
                precision = found[1]
            elif found := _INTERVAL.search(line):
                interval = int(found[1])

    updates, seconds, tokens = 0, 0.0, 0.0
    previous = min(training, default=0) - interval
    for update, stats in sorted(training.items()):
        count, previous = update - previous, update
        if float(stats["ups"]) > 0:
            updates += count
            seconds += count / float(stats["ups"])
            tokens += count * float(stats["wpb"])
    if not updates:
        return None
    curves = _curve(training, "nll_loss"), _curve(development, "valid_nll_loss")
    return TrainingLog(updates, seconds, tokens / seconds, precision, *curves)


def _curve(records: _ByUpdate, key: str) -> Curve:
    points = [(update, float(stats.get(key, "nan"))) for update, stats in sorted(records.items())]
    points = [point for point in points if math.isfinite(point[1])]
    return points[:: len(points) // _MOST_POINTS + 1]
