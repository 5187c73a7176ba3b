"""The whole job on the synthetic corpus."""

from pathlib import Path

from ..corpora.synthetic import write_synthetic_corpus
from ..decoding.opening import open_run, task_of
from ..evaluation.plan import Evaluation
from ..evaluation.results import Results
from ..evaluation.systems import System
from ..storage.data_folder import DataFolder
from ..storage.run_folder import RunFolder
from ..training.planning import Precedent
from .evaluate import evaluate
from .prepare import prepare
from .train import train


def prepare_synthetic(out: Path, *, pairs: int, held_out: int) -> DataFolder:
    sizes = {"train": pairs, "valid": held_out, "test": held_out}
    prefixes = write_synthetic_corpus(out / "corpus", sizes)
    train, valid, test = prefixes.values()
    data = out / "data"
    prepare(src="de", tgt="en", train=train, valid=valid, tests=[test], out=data, vocab_size=1000)
    return DataFolder(data)


def short_schedule(updates: int) -> list[str]:
    """Flags that shrink the tiny size to what the small grammar needs."""
    return (
        f"--encoder-layers 2 --decoder-layers 2 --dropout 0.1 --batch-size 32 --lr 0.003 "
        f"--max-update {updates} --warmup-updates {updates // 8} "
        f"--save-interval-updates {updates // 4}"
    ).split()


def run_demo(out: Path, report: Path) -> Results:
    data = prepare_synthetic(out, pairs=4000, held_out=200)
    systems, flags, baseline = [], short_schedule(800), RunFolder(out / "baseline")
    for recipe in ("baseline", "robust"):
        precedent = Precedent(baseline.manifest, flags) if baseline.model.exists() else None
        run = train(data.path, out / recipe, recipe=recipe, extra=flags, precedent=precedent)
        systems.append(System(recipe, [open_run(run.path)]))
    plan = Evaluation(data=data.path, cache=out / "translations")
    return evaluate(task_of(data), systems, report, plan)
