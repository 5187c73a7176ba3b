"""From prepared data and target-language text to new prepared data with synthetic sources."""

import glob
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ..corpora.derived_data import write_mixed, write_reversed
from ..corpora.monolingual import write_shards
from ..decoding.shards import discard_translations, synthetic_pairs, translate_shards
from ..decoding.stored_model import StoredModel
from ..errors import UserError
from ..runtime.jobs import Cluster
from ..runtime.launcher import require_alone
from ..storage.data_folder import DataFolder
from ..storage.files import atomic, discard_drafts, sha256
from ..storage.manifests import Backtranslation
from ..storage.records import parse_record
from ..storage.work_folder import WorkFolder
from .train import train


def backtranslate(
    data_path: Path,
    mono: Sequence[Path],
    out: Path,
    *,
    model: Path | None = None,
    cluster: Cluster | None = None,
    **options: object,
) -> DataFolder:
    """Unfinished work waits in `out`.work, and resumes. `options` are those of Backtranslation."""
    require_alone("backtranslate")
    data, result, cluster = DataFolder(data_path), DataFolder(out), cluster or Cluster()
    plan = _request(data, mono, model, parse_record(options, Backtranslation, "backtranslate"))
    if result.is_finished():
        if result.manifest.backtranslation != plan:
            raise result.made_otherwise()
        return result

    work = WorkFolder(out.resolve().with_name(f"{out.resolve().name}.work"))
    shards = work.path / "shards"
    # Whether a reverse model may be trained further is for `train` to say.
    with work.claimed(replace(plan, reverse_flags=[])):
        discard_drafts(work.path, "*")
        progress = work.manifest
        if progress.monolingual is None:
            progress.monolingual = write_shards(data, mono, plan, shards)
            work.write_manifest(progress)

        model = model or _train_reverse_model(data, plan, work.path, cluster)
        fingerprint = StoredModel.of_run(model).fingerprint
        if progress.model != fingerprint:
            discard_translations(shards)
            progress.model = fingerprint
            work.write_manifest(progress)
        translate_shards(model, shards, plan, cluster)

        discard_drafts(out.resolve().parent, glob.escape(out.resolve().name))
        with atomic(out) as draft:
            write_mixed(
                data, DataFolder(draft), synthetic_pairs(shards), plan, progress.monolingual
            )
    return result


def _request(
    data: DataFolder, mono: Sequence[Path], model: Path | None, plan: Backtranslation
) -> Backtranslation:
    """The plan, with what identifies its inputs."""
    manifest = data.manifest
    if manifest.scheme:
        raise UserError(f"{data.path}: holds labelled text, and backtranslate is for translation")
    if model:
        if plan.reverse_flags:
            raise UserError(f"unrecognized arguments with --model: {' '.join(plan.reverse_flags)}")
        reverse, src, tgt = StoredModel.of_run(model), manifest.settings.src, manifest.settings.tgt
        if (reverse.subwords.src, reverse.subwords.tgt) != (tgt, src):
            raise UserError(
                f"{model}: translates {reverse.subwords.src}-{reverse.subwords.tgt}, but "
                f"back-translation for {src}-{tgt} data needs {tgt}-{src}"
            )
        plan.model = reverse.fingerprint
    return replace(plan, data=manifest.identity(), mono_sha256=[*map(sha256, mono)])


def _train_reverse_model(
    data: DataFolder, plan: Backtranslation, work: Path, cluster: Cluster
) -> Path:
    reversed_data, run = DataFolder(work / "reverse-data"), work / "reverse"
    if not reversed_data.exists():
        with atomic(reversed_data.path) as draft:
            write_reversed(data, DataFolder(draft))
    flags = ["--seed", str(plan.seed), *plan.reverse_flags]
    recipe, size = plan.reverse_recipe, plan.reverse_size
    training = partial(train, reversed_data.path, run, recipe=recipe, size=size, extra=flags)
    if cluster.cluster == "local":  # on this machine one run is best given all the cores
        cluster = Cluster()
    cluster.run_all({"reverse": training}, work / "jobs")
    return run
