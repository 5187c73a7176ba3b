"""Curves and cost, read from a run's log."""

import json
import math
import re
from pathlib import Path
from typing import Any

from .fairseq_process import RECORD

_MOST_POINTS = 200


def read_training_log(path: Path) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    # By update: what a resumed run repeats replaces what was lost.
    records: dict[str, dict[int, dict[str, str]]] = {"train_inner": {}, "valid": {}}
    precision, interval = "unknown", 1
    with path.open(encoding="utf-8", errors="replace") as log:
        for line in log:
            if record := RECORD.search(line):
                stats = json.loads(record[2])
                records[record[1]][int(stats.get("num_updates") or stats["valid_num_updates"])] = (
                    stats
                )
            elif found := re.search(r"computing in (.+?) through", line):
                precision = found[1]
            elif found := re.search(r"'log_interval': (\d+)", line):
                interval = int(found[1])
    updates = sorted(records["train_inner"])
    timed = (
        [
            (after - before, float(stats["ups"]), float(stats["wpb"]))
            for before, after in zip([updates[0] - interval, *updates], updates, strict=False)
            if float((stats := records["train_inner"][after])["ups"]) > 0
        ]
        if updates
        else []
    )
    if not timed:
        return None
    seconds = sum(count / per_second for count, per_second, _ in timed)
    return {
        "updates": sum(count for count, *_ in timed),
        "seconds": seconds,
        "tokens_per_second": sum(count * tokens for count, _, tokens in timed) / seconds,
        "precision": precision,
        "train_nll": _curve(records["train_inner"], "nll_loss"),
        "valid_nll": _curve(records["valid"], "valid_nll_loss"),
    }


def _curve(records: dict[int, dict[str, str]], key: str) -> list[tuple[int, float]]:
    points = [
        (update, float(stats[key])) for update, stats in sorted(records.items()) if key in stats
    ]
    return [point for point in points if math.isfinite(point[1])][
        :: len(points) // _MOST_POINTS + 1
    ]
