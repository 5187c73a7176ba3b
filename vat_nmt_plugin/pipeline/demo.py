"""The whole job on the synthetic corpus."""

from collections.abc import Sequence
from pathlib import Path

from ..corpora.synthetic import write_synthetic_corpus
from ..evaluation.metrics import Score, bleu
from .folders import DataFolder
from .prepare import prepare
from .train import train
from .translate import Translator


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


def train_and_score(data: DataFolder, run: Path, recipe: str, flags: Sequence[str]) -> Score:
    train(data.path, run, recipe=recipe, size="tiny", extra=flags)
    return bleu(Translator(run).translate(data.lines("test", "de")), data.lines("test", "en"))


def run_demo(out: Path) -> dict[str, Score]:
    data = prepare_synthetic(out, pairs=4000, held_out=200)
    flags = short_schedule(800)
    return {name: train_and_score(data, out / name, name, flags) for name in ("baseline", "vat")}
