"""Runs `fairseq-train` behind a progress bar, with its whole output in a log file."""

import json
import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from ..errors import REFUSAL_PREFIX, UserError
from ..runtime.launcher import SHARE_BATCHES, is_follower, launch
from ..runtime.machine import die_with_parent
from ..storage.configs import PLUGIN_DIR
from ..storage.data_folder import DataFolder
from ..storage.files import naming
from ..storage.flags import as_arguments, number
from ..storage.manifests import RunManifest
from ..storage.run_folder import RunFolder
from ..storage.training_log import RECORD
from .resuming import without_start_flags
from .schedule import derived_flags
from .trainable import trainable

logger = logging.getLogger(__name__)

_EXCEPTION = re.compile(r"(?:\[rank\d+\]: )?((?:[\w.]*(?:Error|Exception)\b|.*: error: ).*)")
_DEVICE = re.compile(r"\| vat_nmt_plugin\S* \| (training on .*)")


def run_fairseq(data: DataFolder, run: RunFolder, manifest: RunManifest) -> None:
    flags = without_start_flags(run, manifest.flags)
    arguments = [
        *trainable(data).data_arguments(),
        *("--user-dir", str(PLUGIN_DIR), "--save-dir", str(run.checkpoints)),
        *("--log-format", "json"),
        *as_arguments({**flags, **derived_flags(flags), **manifest.pinned_flags}),
    ]
    variables = {SHARE_BATCHES: "1" if manifest.shares_batches else ""}
    updates = round(number(flags, "max-update")) or None
    peers = launch()
    if not (peers and peers.rank):
        logger.info("%s", shlex.join(["fairseq-train", *arguments]))
        run_fairseq_train(arguments, run.log, updates, variables)
        return
    # The other ranks say the same as the first, so their logs are kept only if they fail.
    with tempfile.NamedTemporaryFile() as log:
        kept = run.log.with_suffix(f".rank{peers.rank}.log")
        try:
            run_fairseq_train(arguments, Path(log.name), updates, variables)
        except UserError as error:
            if not run.exists():
                raise
            shutil.copyfile(log.name, kept)
            raise UserError(str(error).replace(log.name, str(kept))) from None


def run_fairseq_train(
    arguments: Sequence[str], log: Path, total_updates: int | None, variables: Mapping[str, str]
) -> None:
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
            env={**os.environ, **variables},
            preexec_fn=die_with_parent(),  # or it would write on, to a run that nobody holds
        ) as process,
    ):
        assert process.stdout is not None
        try:
            for line in process.stdout:
                log_file.write(line)
                if record := RECORD.search(line):
                    _show(bar, json.loads(record[2]))
                elif device := _DEVICE.search(line):
                    bar.write(device[1], file=sys.stderr)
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
