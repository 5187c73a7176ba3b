"""Whether a run may go on, and from where."""

import re
import shlex
from pathlib import Path
from typing import Any

from ..errors import UserError
from .folders import RunFolder
from .schedule import ENDINGS

# These may change between the parts of one run: they say how long and where, not what to learn.
_FREE_FLAGS = {
    *ENDINGS,
    "total-num-update",
    *("log-interval", "tensorboard-logdir", "wandb-project", "num-workers", "cpu"),
    *("save-interval-updates", "keep-interval-updates", "packed-forward", "fuse-on-gpu"),
    "distributed-port",
}
_HASHES = {"training_sha256": "other data", "vocabulary_sha256": "another vocabulary"}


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

    for name in sorted((earlier["flags"].keys() | now["flags"].keys()) - _FREE_FLAGS):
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


def updates_done(run: RunFolder) -> int:
    if not run.last_checkpoint.exists():
        return 0
    from .checkpoints import read_checkpoint, updates_of  # imports fairseq, which takes seconds

    try:
        return updates_of(read_checkpoint(run.last_checkpoint))
    except UserError as error:
        numbered = numbered_checkpoints(run)
        mend = f"copy {numbered[-1][1]} over it to go on" if numbered else "delete it to start anew"
        raise UserError(f"{error}; {mend}") from None
