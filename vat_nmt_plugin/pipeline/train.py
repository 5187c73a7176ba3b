"""From prepared data to a run that can translate or label."""

import importlib.util
import json
import logging
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..choices import CHOICE_SETS
from ..errors import UserError, require_choice
from ..labelling.pretrained import CONFIG, OWN_ENCODERS, pretrained_config, pretrained_pieces
from ..labelling.scheme import FAIRSEQ_TASKS
from ..labelling.word_pieces import TOKENIZER
from ..runtime.launcher import is_follower
from ..storage.data_folder import DataFolder
from ..storage.files import copy_file, discard_drafts, exclusive, write_text
from ..storage.run_folder import RunFolder
from ..training.fairseq_process import run_fairseq_train
from ..training.recipes import (
    DEFAULT_RECIPE,
    PLUGIN_DIR,
    as_arguments,
    resolve_flags,
    resolve_labelling_flags,
)
from ..training.resuming import (
    check_same_run,
    has_begun,
    has_ended,
    restore_last_checkpoint,
    size_for,
)
from ..training.schedule import ENDINGS, Flags, derived_flags, number, pinned_shares

logger = logging.getLogger(__name__)

# The run's layout depends on these.
_FIXED_FLAGS = {
    *("user-dir", "save-dir", "log-format", "source-lang", "target-lang"),
    *("no-save", "no-last-checkpoints", "checkpoint-suffix"),
}

Manifest = dict[str, Any]


def train(
    data_path: Path,
    out: Path,
    *,
    recipe: str | None = None,
    size: str | None = None,
    extra: Sequence[str] = (),
    choose_on: str | None = None,
) -> Manifest:
    """Train, or resume, and return the run's manifest. A finished run is left as it is.

    Under `torchrun` or `srun` every rank calls this. The others' manifests have no `selection`.
    """
    data, run = DataFolder(data_path), RunFolder(out)
    own = run.read_manifest() if has_begun(run) else {"recipe": DEFAULT_RECIPE, "size": "tiny"}
    recipe, size = recipe or own["recipe"], size or own["size"]
    manifest = _planned(data, recipe, size_for([run], size), extra)
    if choose_on:
        require_choice("choose_on", choose_on, CHOICE_SETS)
    if is_follower():
        manifest = _with_progress(run, manifest)
        if not manifest.get("trained"):
            _run_fairseq(data, run, manifest, Path(os.devnull))
        return {name: value for name, value in manifest.items() if name != "selection"}
    if not run.exists():
        run.require_free()
        run.write_manifest(manifest)
    with exclusive(out):
        return _train_locked(data, run, _with_progress(run, manifest), choose_on)


def _planned(data: DataFolder, recipe: str, size: str, extra: Sequence[str]) -> Manifest:
    prepared = data.read_manifest()
    settings, flags = prepared["settings"], _flags_for(data, recipe, size, extra)
    if number(flags, "bidirectional") and not prepared.get("backtranslation", {}).get("tag", True):
        raise UserError(
            f"{data.path}: was made with --no-tag, so --bidirectional would learn to write its "
            "synthetic sources; pass --bidirectional 0"
        )
    if fixed := sorted(_FIXED_FLAGS & flags.keys()):
        raise UserError(
            f"--{fixed[0]} cannot be changed here; call fairseq-train yourself for that"
        )
    # fairseq would train on, with a warning in a log that nobody is reading.
    if "tensorboard-logdir" in flags and not importlib.util.find_spec("tensorboard"):
        raise UserError("--tensorboard-logdir needs TensorBoard; run `pip install tensorboard`")
    return {
        **{"src": settings["src"], "tgt": settings["tgt"]},
        **{"recipe": recipe, "size": size, "flags": flags, "pinned_flags": pinned_shares(flags)},
        **({"scheme": prepared["scheme"]} if "scheme" in prepared else {}),
        "data": data.identity(),
        "training_sha256": data.training_sha256(),
        "vocabulary_sha256": data.vocabulary_sha256(),
    }


def _flags_for(data: DataFolder, recipe: str, size: str, extra: Sequence[str]) -> Flags:
    if not (scheme := data.scheme()):
        if "encoder" in (flags := resolve_flags(recipe, size, extra)):
            raise UserError(f"{data.path}: is for translation, which has --size, not --encoder")
        return flags
    if size != "tiny":
        raise UserError(f"{data.path}: is for labelling, which has --encoder, not --size")
    return resolve_labelling_flags(scheme.task, recipe, extra) | {
        "task": [FAIRSEQ_TASKS[scheme.task]]
    }


def _with_progress(run: RunFolder, manifest: Manifest) -> Manifest:
    """The manifest, with the record of what is done already. Writes nothing."""
    if not has_begun(run):
        return manifest
    earlier, flags = run.read_manifest(), manifest["flags"]
    check_same_run(run, earlier, manifest)
    fixed = ("format_version", "pinned_flags", "run_vocabulary_sha256")
    manifest = manifest | {name: earlier[name] for name in fixed if name in earlier}
    same_ending = all(earlier["flags"].get(name) == flags.get(name) for name in ENDINGS)
    most = number(flags, "max-update")
    if same_ending or 0 < most <= earlier.get("selection", {}).get("updates", 0):
        manifest = earlier | manifest
    if "selection" in manifest and run.model.exists():
        return manifest
    if not run.last_checkpoint.exists() and (run.model.exists() or manifest.get("trained")):
        raise UserError(f"{run.last_checkpoint}: no such file, so the run cannot go on")
    return manifest | {"trained": True} if has_ended(run, flags) else manifest


def _train_locked(
    data: DataFolder, run: RunFolder, manifest: Manifest, choose_on: str | None
) -> Manifest:
    if "selection" in manifest and run.model.exists():
        if choose_on in (None, manifest["selection"].get("chosen_on", "clean")):
            logger.info("%s is already trained", run.path)
            return manifest
    elif not has_begun(run):
        _copy_vocabulary(data, run, manifest)
    elif not manifest.get("trained"):
        _check_tokenizer(run, manifest)
    discard_drafts(run.path, "*")
    discard_drafts(run.checkpoints, "*")
    restore_last_checkpoint(run)
    run.write_manifest(manifest)
    if not manifest.get("trained"):
        _run_fairseq(data, run, manifest, run.log)
        manifest["trained"] = True
        run.write_manifest(manifest)

    from ..training.selection import select_model  # imports fairseq, which takes seconds

    flags = manifest["flags"]
    labels_noise = "scheme" in manifest and flags.get("source-noise", ["none"]) != ["none"]
    usual = "both" if labels_noise or flags.get("task") == ["noisy_translation"] else "clean"
    manifest["selection"] = select_model(run, data, choose_on or usual)
    run.write_manifest(manifest)
    return run.read_manifest()


def _run_fairseq(data: DataFolder, run: RunFolder, manifest: Manifest, log: Path) -> None:
    flags = manifest["flags"]
    pair = str(data.bin), "--source-lang", manifest["src"], "--target-lang", manifest["tgt"]
    arguments = [
        *([str(data.path)] if "scheme" in manifest else pair),
        *("--user-dir", str(PLUGIN_DIR), "--save-dir", str(run.checkpoints)),
        *("--log-format", "json"),
        *as_arguments(flags | derived_flags(flags) | manifest["pinned_flags"]),
    ]
    if not is_follower():
        logger.info("%s", shlex.join(["fairseq-train", *arguments]))
    run_fairseq_train(arguments, log, round(number(flags, "max-update")) or None)


def _copy_vocabulary(data: DataFolder, run: RunFolder, manifest: Manifest) -> None:
    """Give the run all that translation and evaluation need, so that it outlives the data."""
    for earlier_attempt in (run.subwords, run.held_out.path):
        shutil.rmtree(earlier_attempt, ignore_errors=True)
    copies = {file: run.subwords / file.name for file in data.subwords.iterdir()}
    if "scheme" not in manifest:
        copies |= {
            data.dictionary(manifest[x]): run.dictionary(manifest[x]) for x in ("src", "tgt")
        }
    texts = (file for split in data.held_out() for file in (data.path / "text").glob(f"{split}.*"))
    for file in (*texts, data.path / data.MANIFEST):
        copies[file] = run.held_out.path / file.relative_to(data.path)
    for source, destination in copies.items():
        copy_file(source, destination)
    if encoder := _pretrained_encoder(manifest):
        write_text(run.subwords / TOKENIZER, pretrained_pieces(encoder).to_json())
        write_text(run.subwords / CONFIG, pretrained_config(encoder).to_json_string())
        manifest["run_vocabulary_sha256"] = run.vocabulary_sha256()


def _pretrained_encoder(manifest: Manifest) -> str:
    name = "".join(manifest["flags"].get("encoder", []))
    return "" if name in OWN_ENCODERS else name


def _check_tokenizer(run: RunFolder, manifest: Manifest) -> None:
    """fairseq-train loads a pretrained encoder anew each time that it starts."""
    if encoder := _pretrained_encoder(manifest):
        kept = (run.subwords / TOKENIZER).read_bytes()
        if json.loads(pretrained_pieces(encoder).to_json()) != json.loads(kept):
            raise UserError(f"{run.path}: the tokenizer of {encoder} has changed since it began")
