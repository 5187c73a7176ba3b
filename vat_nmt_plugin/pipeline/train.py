"""From prepared data to a run that can translate or label."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..choices import CHOICE_SETS
from ..decoding.opening import task_of
from ..errors import require_choice
from ..runtime.launcher import is_follower
from ..storage.data_folder import DataFolder
from ..storage.files import discard_drafts, exclusive
from ..storage.manifests import RunManifest
from ..storage.run_folder import RunFolder
from ..training.fairseq_process import run_fairseq
from ..training.new_run import equip_run
from ..training.planning import Precedent, Request, plan_run
from ..training.resuming import has_begun, restore_last_checkpoint
from ..training.trainable import trainable

logger = logging.getLogger(__name__)


def train(
    data_path: Path,
    out: Path,
    *,
    recipe: str | None = None,
    size: str | None = None,
    extra: Sequence[str] = (),
    choose_on: str | None = None,
    metric: str | None = None,
    precedent: Precedent | None = None,
) -> RunFolder:
    """Train, or resume. A finished run is left as it is.

    Under `torchrun` or `srun` every rank calls this, and the first one looks after the folder.
    """
    data, run = DataFolder(data_path), RunFolder(out)
    request = Request(recipe, size, extra, precedent)
    if choose_on:
        require_choice("choose_on", choose_on, CHOICE_SETS)
    if metric:
        require_choice("metric", metric, task_of(data).metrics)

    if is_follower():
        manifest = plan_run(data, run, request)
        if not manifest.trained:
            run_fairseq(data, run, manifest)
        return run
    if not run.exists():
        manifest = plan_run(data, run, request)
        run.require_free()
        run.write_manifest(manifest)
    with exclusive(out):
        manifest = plan_run(data, run, request)
        if _is_finished(run, manifest, choose_on, metric):
            logger.info("%s is already trained", run.path)
            return run
        _train(data, run, manifest)

        from ..training.selection import select_model  # imports fairseq, which takes seconds

        manifest.selection = select_model(run, data, choose_on, metric)
        run.write_manifest(manifest)
    return run


def _is_finished(
    run: RunFolder, manifest: RunManifest, choose_on: str | None, metric: str | None
) -> bool:
    selection = manifest.selection
    if not (selection and run.model.exists()):
        return False
    return choose_on in (None, selection.chosen_on) and metric in (None, selection.metric)


def _train(data: DataFolder, run: RunFolder, manifest: RunManifest) -> None:
    if not has_begun(run):
        equip_run(data, run, manifest)
    elif not manifest.trained:
        trainable(data).check_resumable(run, manifest)
    discard_drafts(run.path, "*")
    discard_drafts(run.checkpoints, "*")
    restore_last_checkpoint(run)
    run.write_manifest(manifest)
    if not manifest.trained:
        run_fairseq(data, run, manifest)
        manifest.trained = True
        run.write_manifest(manifest)
