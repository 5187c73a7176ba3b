"""From prepared data and target-language text to new prepared data with synthetic sources."""

import glob
import random
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..choices import BACKTRANSLATION_METHODS
from ..corpora.cleaning import Cleaner, fingerprint
from ..corpora.plain import Row, read_lines, write_lines
from ..corpora.split_writer import Section, SplitWriter
from ..decoding.search import Search
from ..decoding.stored_model import StoredModel
from ..errors import UserError, require_choice, require_count
from ..runtime.jobs import Cluster
from ..runtime.launcher import require_alone
from ..storage.data_folder import DataFolder
from ..storage.files import atomic, discard_drafts, sha256
from ..storage.work_folder import WorkFolder
from ..text.subword_folder import copy_subwords
from ..text.subwords import BACKTRANSLATED
from ..text.word_order import roughen
from .prepare import Settings
from .train import train
from .translate import Translator

_CAMPAIGN_MARKUP = re.compile(r"\s*<(?:seg\s+id\s*=|talkid>)", re.I)
_SLURM_JOBS = 100  # that share the shards, unless --jobs is given
_LONGEST_LINE = 4000  # characters; no line beyond this could pass the limit on subwords


@dataclass(frozen=True)
class Plan:
    method: str = "beam"
    beam: int = 5
    topk: int = 10
    ratio: float | None = None  # synthetic pairs for each real one; None: all the text
    upsample: int = 1
    tag: bool = True
    seed: int = 1
    shard_lines: int = 10_000
    reverse_flags: Sequence[str] = field(default_factory=list)
    reverse_size: str = "tiny"
    reverse_recipe: str = "baseline"

    def __post_init__(self) -> None:
        require_choice("method", self.method, BACKTRANSLATION_METHODS)
        for name in ("beam", "topk", "upsample", "shard_lines"):
            require_count(name, getattr(self, name))

    def search(self, shard: int) -> Search:
        seed = random.Random(f"{self.seed} {shard}").getrandbits(31)
        sample_from = {"sampling": 0, "topk": self.topk}.get(self.method)
        return Search(self.beam if sample_from is None else 1, sample_from, seed)


def backtranslate(
    data_path: Path,
    mono: Sequence[Path],
    out: Path,
    *,
    model: Path | None = None,
    cluster: Cluster | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write `out` and return its manifest. Unfinished work waits in `out`.work, and resumes."""
    require_alone("backtranslate")
    plan, data, result = Plan(**options), DataFolder(data_path), DataFolder(out)
    manifest, cluster = data.read_manifest(), cluster or Cluster()
    if data.scheme():
        raise UserError(f"{data.path}: holds labelled text, and backtranslate is for translation")
    settings = Settings(**manifest["settings"])
    if model and plan.reverse_flags:
        raise UserError(f"unrecognized arguments with --model: {' '.join(plan.reverse_flags)}")
    reverse = _checked_reverse_model(model, settings) if model else None
    request = asdict(plan) | {"reverse_flags": list(plan.reverse_flags), "data": data.identity()}
    request |= {"mono_sha256": [*map(sha256, mono)], "model": reverse and reverse.fingerprint}
    if result.is_made_from({"backtranslation": request}):
        return result.read_manifest()

    work = WorkFolder(out.resolve().with_name(f"{out.resolve().name}.work"))
    shards = work.path / "shards"
    # Whether a reverse model may be trained further is for `train` to say.
    with work.claimed({k: v for k, v in request.items() if k != "reverse_flags"}):
        discard_drafts(work.path, "*")
        if "monolingual" not in work.read_manifest():
            counts = _write_shards(data, mono, plan, shards)
            work.write_manifest(work.read_manifest() | {"monolingual": counts})
        targets = sorted(shards.glob("*.target"))
        reverse = reverse or _train_reverse_model(data, plan, work.path, cluster)
        if work.read_manifest().get("model") != reverse.fingerprint:
            for outdated in shards.glob("*.source"):
                outdated.unlink()
            work.write_manifest(work.read_manifest() | {"model": reverse.fingerprint})
        if waiting := [shard for shard in targets if not shard.with_suffix(".source").exists()]:
            _translate_shards(reverse, waiting, plan, cluster)
        discard_drafts(out.resolve().parent, glob.escape(out.resolve().name))
        with atomic(out) as draft:
            record = _mix(data, DataFolder(draft), targets, plan)
            record["synthetic"]["monolingual"] = work.read_manifest()["monolingual"]
            DataFolder(draft).seal(record | {"backtranslation": request})
    return result.read_manifest()


def _checked_reverse_model(path: Path, settings: Settings) -> StoredModel:
    model = StoredModel.of_run(path)
    if (model.subwords.src, model.subwords.tgt) != (settings.tgt, settings.src):
        raise UserError(
            f"{path}: translates {model.subwords.src}-{model.subwords.tgt}, but back-translation "
            f"for {settings.src}-{settings.tgt} data needs {settings.tgt}-{settings.src}"
        )
    return model


def _write_shards(
    data: DataFolder, mono: Sequence[Path], plan: Plan, shards: Path
) -> dict[str, int]:
    """Choose the monolingual lines; return how many were used, and dropped for each reason."""
    known = {fingerprint(row[1]): "in_training" for row in data.real_pairs()}
    real = data.real_pair_count() * plan.upsample
    known |= {fingerprint(line): "in_held_out" for row in data.held_out_rows() for line in row}
    dropped = dict.fromkeys(("empty", "too_long", "in_training", "in_held_out", "duplicate"), 0)

    def usable() -> Iterator[str]:
        for line in chain.from_iterable(map(_plain_lines, mono)):
            key = fingerprint(line)
            if not line.strip() or len(line) > _LONGEST_LINE:
                dropped["too_long" if line.strip() else "empty"] += 1
            elif key in known:
                dropped[known[key]] += 1
            else:
                known[key] = "duplicate"
                yield line

    with atomic(shards) as draft:
        draft.mkdir()
        available = write_lines(draft / "usable", usable())
        wanted = available if plan.ratio is None else round(plan.ratio * real)
        if not 0 < wanted <= available:
            reasons = ", ".join(f"{reason} {count:,}" for reason, count in dropped.items() if count)
            need = f"--ratio {plan.ratio:g} needs {wanted:,}" if plan.ratio else "one is needed"
            raise UserError(
                f"{mono[0]}: {available:,} usable lines, but {need} (dropped: {reasons or 0})"
            )
        chosen = _sample(read_lines(draft / "usable"), available, wanted, random.Random(plan.seed))
        for index in range(-(-wanted // plan.shard_lines)):
            write_lines(draft / f"{index:06}.target", islice(chosen, plan.shard_lines))
        (draft / "usable").unlink()
        shutil.rmtree(shards, ignore_errors=True)  # of a run killed before it could record them
    return {"used": wanted, "beyond_ratio": available - wanted, **dropped}


def _plain_lines(path: Path) -> Iterator[str]:
    """Markup would be translated too, and would hide test sentences from the filter."""
    for number, line in enumerate(read_lines(path), 1):
        if _CAMPAIGN_MARKUP.match(line):
            raise UserError(f"{path}:{number}: is markup; --mono takes plain text only")
        yield line


def _sample(lines: Iterator[str], available: int, wanted: int, rng: random.Random) -> Iterator[str]:
    """Exactly `wanted` of the lines, each as likely as any other, in order and in one pass."""
    for seen, line in enumerate(lines):
        if rng.random() * (available - seen) < wanted:
            wanted -= 1
            yield line


def _train_reverse_model(data: DataFolder, plan: Plan, work: Path, cluster: Cluster) -> StoredModel:
    reverse = DataFolder(work / "reverse-data")
    if not reverse.exists():
        manifest = data.read_manifest()
        src, tgt = manifest["settings"]["src"], manifest["settings"]["tgt"]
        with atomic(reverse.path) as draft:
            folder = DataFolder(draft)
            writer = SplitWriter(
                folder, copy_subwords(data.subwords, folder.subwords, reverse=True)
            )
            splits = {"train": data.real_pairs(), "valid": data.rows("valid")}
            pairs = {
                split: writer.write(split, [Section(row[1::-1] for row in rows)])[0]
                for split, rows in splits.items()
            }
            settings = manifest["settings"] | {"src": tgt, "tgt": src}
            folder.seal(
                {"settings": settings, "input_sha256": manifest["input_sha256"], "pairs": pairs}
            )
    flags = ["--seed", str(plan.seed), *plan.reverse_flags]
    options = {"recipe": plan.reverse_recipe, "size": plan.reverse_size, "extra": flags}
    training = partial(train, reverse.path, work / "reverse", **options)  # type: ignore[arg-type]
    # On this machine one run is best given all the cores.
    (Cluster() if cluster.cluster == "local" else cluster).run_all(
        {"reverse": training}, work / "jobs"
    )
    return StoredModel.of_run(work / "reverse")


def _translate_shards(model: StoredModel, shards: list[Path], plan: Plan, cluster: Cluster) -> None:
    assert model.run
    if not cluster.in_this_process:
        Translator(model)  # converts it once, for all the jobs
    count = min(len(shards), cluster.jobs or (1 if cluster.in_this_process else _SLURM_JOBS))
    calls = {
        f"shards-{job + 1}": partial(_translate_in_turn, model.run.path, shards[job::count], plan)
        for job in range(count)
    }
    cluster.run_all(calls, shards[0].parents[1] / "jobs")


def _translate_in_turn(run: Path, shards: list[Path], plan: Plan) -> None:
    translator = Translator(run)
    for shard in tqdm(shards, "back-translating", unit=" shards", disable=None):
        if not shard.with_suffix(".source").exists():  # a killed command's job may have done it
            _translate_shard(translator, shard, plan)


def _translate_shard(translator: Translator, shard: Path, plan: Plan) -> None:
    search = translator.decoder.settings = plan.search(int(shard.stem))
    sources = translator.translate(list(read_lines(shard)))
    if plan.method == "noised-beam":
        rng = random.Random(search.seed)
        sources = [roughen(source, rng) for source in sources]
    with atomic(shard.with_suffix(".source")) as draft:
        write_lines(draft, sources)


def _mix(data: DataFolder, out: DataFolder, targets: list[Path], plan: Plan) -> dict[str, Any]:
    """Real pairs first. Synthetic pairs of an earlier round are replaced."""
    manifest = data.read_manifest()
    writer = SplitWriter(out, copy_subwords(data.subwords, out.subwords))
    limits = replace(Settings(**manifest["settings"]).limits(), clean=True)
    cleaner = Cleaner(limits, data.held_out_rows())

    def synthetic() -> Iterator[Row]:
        for shard in targets:
            yield from zip(read_lines(shard.with_suffix(".source")), read_lines(shard), strict=True)

    real = [Section(data.real_pairs()) for _ in range(plan.upsample)]
    tags = [BACKTRANSLATED] if plan.tag else []
    *copies, added = writer.write(
        "train", [*real, Section(cleaner.by_text(synthetic()), tags, cleaner.keeps_lengths)]
    )
    if not added:
        raise UserError("every synthetic pair was dropped; the reverse model needs more training")
    pairs = {
        split: writer.write_held_out(split, list(data.rows(split))) for split in data.held_out()
    }
    inherited = {key: manifest[key] for key in ("settings", "inputs", "input_sha256", "dropped")}
    earlier_rounds = manifest.get("synthetic", {}).get("round", 0)
    return inherited | {
        "pairs": {"train": sum(copies) + added, **pairs},
        "vocabulary": len(writer.dictionary),
        "synthetic": {
            **{"round": earlier_rounds + 1, "real_pairs": copies[0], "pairs": added},
            **{"ratio": round(added / sum(copies), 3), "dropped": cleaner.dropped},
        },
    }
