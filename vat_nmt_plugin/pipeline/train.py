"""From prepared data to a run that can translate."""

import logging
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files import atomic, exclusive
from .fairseq_process import run_fairseq_train
from .folders import DataFolder, RunFolder
from .recipes import PLUGIN_DIR, as_arguments, resolve_flags
from .schedule import ENDINGS, derived_flags, number, pinned_start

logger = logging.getLogger(__name__)

# The run's layout depends on these.
_FIXED_FLAGS = {
    *("user-dir", "save-dir", "log-format", "source-lang", "target-lang"),
    *("no-save", "no-last-checkpoints", "checkpoint-suffix"),
}
# These may change between the parts of one run: they say how long and where, not what to learn.
_FREE_FLAGS = {
    *ENDINGS,
    "total-num-update",
    *("log-interval", "tensorboard-logdir", "wandb-project", "num-workers", "cpu"),
    *("save-interval-updates", "keep-interval-updates", "packed-forward"),
}


def train(
    data_path: Path, out: Path, *, recipe: str, size: str, extra: Sequence[str] = ()
) -> dict[str, Any]:
    """Train, or resume, and return the run's manifest. A finished run is left as it is."""
    data, run = DataFolder(data_path), RunFolder(out)
    prepared = data.read_manifest()
    flags = resolve_flags(recipe, size, extra)
    if fixed := sorted(_FIXED_FLAGS & flags.keys()):
        raise UserError(
            f"--{fixed[0]} cannot be changed here; call fairseq-train yourself for that"
        )
    src, tgt = prepared["settings"]["src"], prepared["settings"]["tgt"]
    manifest: dict[str, Any] = {
        **{"src": src, "tgt": tgt, "recipe": recipe, "size": size, "flags": flags},
        "pinned_flags": pinned_start(flags),
        "data": data.identity(),
    }
    if not run.exists():
        run.require_free()
        run.write_manifest(manifest)
    with exclusive(out):
        return _train_locked(data, run, manifest)


def _train_locked(data: DataFolder, run: RunFolder, manifest: dict[str, Any]) -> dict[str, Any]:
    earlier, flags = run.read_manifest(), manifest["flags"]
    if run.last_checkpoint.exists() or run.model.exists():
        _check_same_run(run, earlier, manifest)
        manifest["pinned_flags"] = earlier["pinned_flags"]
        same_ending = all(earlier["flags"].get(name) == flags.get(name) for name in ENDINGS)
        updates_done = earlier.get("selection", {}).get("updates", 0)
        if same_ending or 0 < number(flags, "max-update") <= updates_done:
            manifest = earlier | manifest  # keeps the record of what is done
        if "selection" in manifest and run.model.exists():
            logger.info("%s is already trained", run.path)
            return manifest
        if not run.last_checkpoint.exists():
            raise UserError(f"{run.last_checkpoint}: no such file, so the run cannot go on")
    else:
        _copy_vocabulary(data, run, manifest)
    run.write_manifest(manifest)

    # Asked to resume at its last update, fairseq would take one more.
    if not manifest.get("trained"):
        arguments = [
            *(str(data.bin), "--source-lang", manifest["src"], "--target-lang", manifest["tgt"]),
            *("--user-dir", str(PLUGIN_DIR), "--save-dir", str(run.checkpoints)),
            *("--log-format", "json"),
            *as_arguments(flags | derived_flags(flags) | manifest["pinned_flags"]),
        ]
        logger.info("%s", shlex.join(["fairseq-train", *arguments]))
        run_fairseq_train(arguments, run.log, round(number(flags, "max-update")) or None)
        manifest["trained"] = True
        run.write_manifest(manifest)

    from .selection import select_model  # imports fairseq, which takes seconds

    manifest["selection"] = select_model(run, data)
    run.write_manifest(manifest)
    return run.read_manifest()


def _check_same_run(run: RunFolder, earlier: dict[str, Any], now: dict[str, Any]) -> None:
    if earlier["data"] != now["data"]:
        raise UserError(f"{run.path}: was trained on other data; choose another --out")

    def shown(manifest: dict[str, Any], name: str) -> str:
        values = manifest["flags"].get(name)
        return f"no --{name}" if values is None else shlex.join([f"--{name}", *values])

    for name in sorted((earlier["flags"].keys() | now["flags"].keys()) - _FREE_FLAGS):
        if shown(earlier, name) != shown(now, name):
            raise UserError(
                f"{run.path}: was started with {shown(earlier, name)} but now has "
                f"{shown(now, name)}; repeat the first command to resume, or choose another --out"
            )


def _copy_vocabulary(data: DataFolder, run: RunFolder, manifest: dict[str, Any]) -> None:
    """Give the run all that translation and evaluation need, so that it outlives the data."""
    copies = {file: run.subwords / file.name for file in data.subwords.iterdir()}
    copies |= {data.dictionary(x): run.dictionary(x) for x in (manifest["src"], manifest["tgt"])}
    texts = (file for split in data.held_out() for file in (data.path / "text").glob(f"{split}.*"))
    for file in (*texts, data.path / data.MANIFEST):
        copies[file] = run.held_out.path / file.relative_to(data.path)
    for source, destination in copies.items():
        with atomic(destination) as draft:
            shutil.copyfile(source, draft)
