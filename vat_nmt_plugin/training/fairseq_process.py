"""Runs `fairseq-train` behind a progress bar, with its whole output in a log file."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from ..errors import REFUSAL_PREFIX, UserError
from ..runtime.launcher import is_follower
from ..runtime.machine import die_with_parent
from ..storage.files import naming

RECORD = re.compile(r"\| (train_inner|valid) \| (\{.*\})$")
_EXCEPTION = re.compile(r"(?:\[rank\d+\]: )?((?:[\w.]*(?:Error|Exception)\b|.*: error: ).*)")


def run_fairseq_train(arguments: Sequence[str], log: Path, total_updates: int | None) -> None:
    command = [sys.executable, "-X", "utf8", "-u", "-m", "fairseq_cli.train", *arguments]
    refusal = cause = ""
    with (
        naming(log),
        log.open("a", encoding="utf-8", buffering=1) as log_file,
        tqdm(
            desc="training", total=total_updates, unit=" updates", disable=is_follower() or None
        ) as bar,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            encoding="utf-8",
            preexec_fn=die_with_parent(),  # or it would write on, to a run that nobody holds
        ) as process,
    ):
        assert process.stdout is not None
        try:
            for line in process.stdout:
                log_file.write(line)
                if record := RECORD.search(line):
                    _show(bar, json.loads(record[2]))
                elif REFUSAL_PREFIX in line:
                    refusal = line.partition(REFUSAL_PREFIX)[2].strip()
                elif error := _EXCEPTION.match(line):
                    cause = error[1].strip().split(": error: ")[-1]
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        cause = refusal or cause or f"exit status {process.returncode}"
        place = f" (full output in {log})" if log.is_file() else ""
        raise UserError(f"fairseq-train stopped: {cause}{place}")


def _show(bar: tqdm, stats: dict[str, str]) -> None:
    if "valid_loss" in stats:
        message = f"update {stats['valid_num_updates']}: development loss {stats['valid_loss']}"
        bar.write(message, file=sys.stderr)
    elif "num_updates" in stats:
        bar.set_postfix(loss=stats.get("loss"), refresh=False)
        bar.update(int(stats["num_updates"]) - bar.n)
