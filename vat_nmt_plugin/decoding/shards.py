"""Back-translating shards of monolingual text, each into a file beside it."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..corpora.plain import Row, write_lines
from ..runtime.jobs import Cluster
from ..storage.files import atomic, stored_lines
from ..storage.manifests import Backtranslation
from ..text.word_order import roughen
from .engines import open_sentence_model
from .line_translator import LineTranslator
from .search import Search
from .stored_model import StoredModel

_SLURM_JOBS = 100  # that share the shards, unless --jobs is given


def translate_shards(run: Path, folder: Path, plan: Backtranslation, cluster: Cluster) -> None:
    shards = [shard for shard in _shards_in(folder) if not _sources_of(shard).exists()]
    if not shards:
        return
    if not cluster.in_this_process:
        _translator(run)  # converts it once, for all the jobs
    count = min(len(shards), cluster.jobs or (1 if cluster.in_this_process else _SLURM_JOBS))
    calls = {
        f"shards-{job + 1}": partial(_translate_in_turn, run, shards[job::count], plan)
        for job in range(count)
    }
    cluster.run_all(calls, folder.parent / "jobs")


def synthetic_pairs(folder: Path) -> Iterator[Row]:
    for shard in _shards_in(folder):
        yield from zip(stored_lines(_sources_of(shard)), stored_lines(shard), strict=True)


def discard_translations(folder: Path) -> None:
    for shard in _shards_in(folder):
        _sources_of(shard).unlink(missing_ok=True)


def search_for(plan: Backtranslation, shard: int) -> Search:
    seed = random.Random(f"{plan.seed} {shard}").getrandbits(31)
    sample_from = {"sampling": 0, "topk": plan.topk}.get(plan.method)
    return Search(plan.beam if sample_from is None else 1, sample_from, seed)


def _shards_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.target"))


def _sources_of(shard: Path) -> Path:
    return shard.with_suffix(".source")


def _translator(run: Path) -> LineTranslator:
    return LineTranslator(open_sentence_model(StoredModel.of_run(run), Search()))


def _translate_in_turn(run: Path, shards: list[Path], plan: Backtranslation) -> None:
    translator = _translator(run)
    for shard in tqdm(shards, "back-translating", unit=" shards", disable=None):
        if not _sources_of(shard).exists():  # a killed command's job may have done it
            _translate_shard(translator, shard, plan)


def _translate_shard(translator: LineTranslator, shard: Path, plan: Backtranslation) -> None:
    search = translator.decoder.settings = search_for(plan, int(shard.stem))
    sources = translator.translate(stored_lines(shard))
    if plan.method == "noised-beam":
        rng = random.Random(search.seed)
        sources = [roughen(source, rng) for source in sources]
    with atomic(_sources_of(shard)) as draft:
        write_lines(draft, sources)
