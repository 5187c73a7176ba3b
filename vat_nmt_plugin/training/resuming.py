"""Whether a run may go on, and from where."""

import re
import shlex
from pathlib import Path

from ..errors import UserError
from ..storage.files import copy_file
from ..storage.flags import number, text
from ..storage.manifests import Flags, RunManifest
from ..storage.run_folder import RunFolder
from .schedule import ENDINGS

# They describe the machine of one command, and do not carry over to the next.
PLACE_FLAGS = ("cpu", "distributed-port")
# They say where a run starts, which is settled once it has a checkpoint of its own.
_START_FLAGS = (
    *("restore-file", "finetune-from-model", "continue-once"),
    *("reset-optimizer", "reset-lr-scheduler", "reset-meters", "reset-dataloader"),
)
_BATCH_LIMITS = ("max-tokens", "batch-size")
# These may change between the parts of one run: they say how long and where, not what to learn.
_FREE_FLAGS = {
    *ENDINGS,
    *PLACE_FLAGS,
    *("total-num-update", "log-interval", "tensorboard-logdir", "wandb-project", "num-workers"),
    *("save-interval-updates", "keep-interval-updates", "packed-forward", "fuse-on-gpu"),
}


def has_begun(run: RunFolder) -> bool:
    return run.exists() and (run.model.exists() or any(run.checkpoints.glob("checkpoint*.pt")))


def with_progress(run: RunFolder, earlier: RunManifest, manifest: RunManifest) -> RunManifest:
    """`manifest`, with what the run has done under `earlier`. Another run's plan is refused."""
    _check_same_data(run, earlier, manifest)
    _check_same_flags(run, earlier.flags, manifest.flags)
    manifest.pinned_flags = earlier.pinned_flags
    manifest.shares_batches = earlier.shares_batches
    manifest.run_vocabulary_sha256 = earlier.run_vocabulary_sha256

    same_ending = all(earlier.flags.get(name) == manifest.flags.get(name) for name in ENDINGS)
    done = earlier.selection.updates if earlier.selection else 0
    if same_ending or 0 < number(manifest.flags, "max-update") <= done:
        manifest.trained, manifest.selection = earlier.trained, earlier.selection
    if manifest.selection and run.model.exists():
        return manifest
    if not run.last_checkpoint.exists() and (run.model.exists() or manifest.trained):
        raise UserError(f"{run.last_checkpoint}: no such file, so the run cannot go on")
    manifest.trained = manifest.trained or _has_ended(run, manifest.flags)
    return manifest


def without_start_flags(run: RunFolder, flags: Flags) -> Flags:
    """With them, fairseq would start a run that has begun all over again."""
    if not _resume_point(run):
        return flags
    return {name: values for name, values in flags.items() if name not in _START_FLAGS}


def _check_same_data(run: RunFolder, earlier: RunManifest, now: RunManifest) -> None:
    if earlier.data != now.data:
        raise UserError(f"{run.path}: was trained on other data; choose another --out")
    # Files that were replaced under an unchanged manifest. Older runs recorded no such hashes.
    vocabulary = earlier.vocabulary_sha256 or run.vocabulary_sha256()
    for what, has_changed in (
        ("other data", earlier.training_sha256 not in ("", now.training_sha256)),
        ("another vocabulary", vocabulary != now.vocabulary_sha256),
    ):
        if has_changed:
            raise UserError(
                f"{run.path}: was trained on {what}: the prepared files have changed since; "
                "restore them, or choose another --out"
            )


def _check_same_flags(run: RunFolder, earlier: Flags, now: Flags) -> None:
    def shown(flags: Flags, name: str) -> str:
        return shlex.join([f"--{name}", *flags[name]]) if name in flags else f"no --{name}"

    names = (earlier.keys() | now.keys()) - _FREE_FLAGS
    if _update_size(earlier) == _update_size(now):
        names -= {*_BATCH_LIMITS, "update-freq"}
    # Another optimiser brings other flags with it, which the user never typed.
    for name in sorted(names, key=lambda name: (name != "optimizer", name)):
        if shown(earlier, name) != shown(now, name):
            raise UserError(
                f"{run.path}: was started with {shown(earlier, name)} but now has "
                f"{shown(now, name)}; leave that out to resume, or choose another --out"
            )


def _update_size(flags: Flags) -> object:
    """Smaller batches, and as many more of them, make the same update in less memory."""
    batches = text(flags, "update-freq") or "1"
    if not batches.isdecimal():  # one for each epoch
        return batches, [flags.get(name) for name in _BATCH_LIMITS]
    return [int(batches) * number(flags, name) for name in _BATCH_LIMITS]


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


def _has_ended(run: RunFolder, flags: Flags) -> bool:
    """Asked to resume such a run, fairseq would train on."""
    if not (path := _resume_point(run)):
        return False
    from ..storage.checkpoints import read_checkpoint, updates_of  # torch takes seconds

    try:
        checkpoint = read_checkpoint(path)
    except UserError as error:
        raise UserError(f"{error}; delete it to go on from the one before, if any") from None
    waited = checkpoint["extra_state"].get("early_stopping", {}).get("num_runs", 0)
    is_long_enough = 0 < number(flags, "max-update") <= updates_of(checkpoint)
    return is_long_enough or 0 < number(flags, "patience") <= waited
