"""Whether a run may go on, and from where."""

import contextlib
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..storage.files import copy_file
from ..storage.run_folder import RunFolder
from .schedule import ENDINGS, Flags, number

# These may change between the parts of one run: they say how long and where, not what to learn.
_FREE_FLAGS = {
    *ENDINGS,
    "total-num-update",
    *("log-interval", "tensorboard-logdir", "wandb-project", "num-workers", "cpu"),
    *("save-interval-updates", "keep-interval-updates", "packed-forward", "fuse-on-gpu"),
    "distributed-port",
}
_HASHES = {"training_sha256": "other data", "vocabulary_sha256": "another vocabulary"}


def has_begun(run: RunFolder) -> bool:
    return run.exists() and (run.model.exists() or any(run.checkpoints.glob("checkpoint*.pt")))


def size_for(runs: Iterable[RunFolder], size: str) -> str:
    """In runs of format versions 1 and 2, `tiny` stands for the flags that are now `tiny-adam`."""
    for run in filter(has_begun, runs if size == "tiny" else ()):
        with contextlib.suppress(UserError):  # a damaged run is reported when its turn comes
            if run.read_manifest()["format_version"] < 3:
                return "tiny-adam"
    return size


def check_same_run(run: RunFolder, earlier: dict[str, Any], now: dict[str, Any]) -> None:
    if earlier["data"] != now["data"]:
        raise UserError(f"{run.path}: was trained on other data; choose another --out")
    # Files that were replaced under an unchanged manifest. Older runs recorded no such hashes.
    known = {"vocabulary_sha256": run.vocabulary_sha256()} | earlier
    for name, what in _HASHES.items():
        if known.get(name, now[name]) != now[name]:
            raise UserError(
                f"{run.path}: was trained on {what}: the prepared files have changed since; "
                "restore them, or choose another --out"
            )

    def shown(manifest: dict[str, Any], name: str) -> str:
        values = manifest["flags"].get(name)
        return f"no --{name}" if values is None else shlex.join([f"--{name}", *values])

    names = (earlier["flags"].keys() | now["flags"].keys()) - _FREE_FLAGS
    # Another optimiser brings other flags with it, which the user never typed.
    for name in sorted(names, key=lambda name: (name != "optimizer", name)):
        if shown(earlier, name) != shown(now, name):
            raise UserError(
                f"{run.path}: was started with {shown(earlier, name)} but now has "
                f"{shown(now, name)}; repeat the first command to resume, or choose another --out"
            )


def numbered_checkpoints(run: RunFolder) -> list[tuple[int, Path]]:
    """With their update counts, the oldest first."""
    return sorted(
        (int(match[1]), path)
        for path in run.checkpoints.glob("*.pt")
        if (match := re.fullmatch(r"checkpoint_\d+_(\d+)\.pt", path.name))
    )


def _resume_point(run: RunFolder) -> Path | None:
    if run.last_checkpoint.exists():
        return run.last_checkpoint
    # fairseq writes the numbered one, the best and the last in turn: else the first save was cut.
    numbered = numbered_checkpoints(run) if run.best_checkpoint.exists() else []
    return numbered[-1][1] if numbered else None


def restore_last_checkpoint(run: RunFolder) -> None:
    """Without that file fairseq would start again, and overwrite the others."""
    if (newest := _resume_point(run)) and newest != run.last_checkpoint:
        copy_file(newest, run.last_checkpoint)


def has_ended(run: RunFolder, flags: Flags) -> bool:
    """Asked to resume such a run, fairseq would train on."""
    if not (path := _resume_point(run)):
        return False
    from ..storage.checkpoints import (  # imports fairseq, which takes seconds
        read_checkpoint,
        updates_of,
    )

    try:
        checkpoint = read_checkpoint(path)
    except UserError as error:
        raise UserError(f"{error}; delete it to go on from the one before, if any") from None
    waited = checkpoint["extra_state"].get("early_stopping", {}).get("num_runs", 0)
    return 0 < number(flags, "max-update") <= updates_of(checkpoint) or (
        0 < number(flags, "patience") <= waited
    )
