"""Whole updates of fairseq's own trainer, each measurement in a process of its own."""

import itertools
import logging
import multiprocessing
import resource
import shlex
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

COMMON = (
    "--share-all-embeddings --dropout 0.3 --label-smoothing 0.1 --lr 0.0001 --clip-norm 1 "
    "--num-workers 0 --distributed-world-size 1"
)
STOCK = "--arch transformer --optimizer adam"
OURS = (
    "--arch robust_transformer --optimizer fused_adam --criterion vat_label_smoothed_cross_entropy"
)
SIZES = {"tiny": (4, 128, 256, 4), "iwslt": (6, 512, 1024, 4), "base": (6, 512, 2048, 8)}


def size_flags(size: str) -> str:
    names = ("layers", "embed-dim", "ffn-embed-dim", "attention-heads")
    pairs = itertools.product(("encoder", "decoder"), zip(names, SIZES[size], strict=True))
    return " ".join(f"--{side}-{name} {value}" for side, (name, value) in pairs)


def warm_trainer(arguments: list[str], updates: int) -> tuple[Any, list[Any]]:
    """fairseq's own Trainer, built as fairseq-train does, and the sentences of real batches."""
    from fairseq import options, tasks
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf
    from fairseq.trainer import Trainer

    from vat_nmt_plugin import register

    register()
    logging.disable(logging.INFO)
    from . import textbook  # noqa: F401

    args = options.parse_args_and_arch(options.get_training_parser(), arguments)
    cfg = convert_namespace_to_omegaconf(args)
    task = tasks.setup_task(cfg.task)
    trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    # An epoch's batches come sorted by length: take them evenly from short to long.
    epoch = trainer.get_train_iterator(1).frozen_batches
    batches = [epoch[int((index + 0.5) * len(epoch) / updates)] for index in range(updates)]
    update(trainer, max(batches, key=lambda batch: collated(trainer, batch)["ntokens"]))
    return trainer, batches


def collated(trainer: Any, batch: Any) -> dict[str, Any]:
    dataset = trainer.task.dataset("train")
    return dataset.collater([dataset[int(index)] for index in batch])


def update(trainer: Any, batch: Any) -> int:
    """Put the batch together, train on it, and return its number of target tokens."""
    tokens = (sample := collated(trainer, batch))["ntokens"]
    if trainer.train_step([sample]) is None:
        sys.exit("fairseq skipped an update, for an overflow or for want of memory")
    return tokens


def _measure(
    arguments: list[str], updates: int, repeats: int, count_flops: bool
) -> dict[str, float]:
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    torch.cuda.reset_peak_memory_stats = lambda: None  # fairseq would, after every update
    trainer, batches = warm_trainer(arguments, updates)

    def timed(group: list[Any]) -> tuple[float, int]:
        start = time.perf_counter()
        tokens = sum(update(trainer, batch) for batch in group)
        if trainer.cuda:
            torch.cuda.synchronize()
        return time.perf_counter() - start, tokens

    # The best of the repeats, for each batch; a GPU runs ahead, so there for all of them together.
    groups = [batches] if trainer.cuda else [[batch] for batch in batches]
    rounds = [[*map(timed, groups)] for _ in range(repeats)]
    seconds, tokens = map(sum, zip(*map(min, zip(*rounds, strict=True)), strict=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 2**10
    result = {
        "tokens_per_second": round(tokens / seconds, 1),
        "peak_mib": round((torch.cuda.max_memory_allocated() if trainer.cuda else peak) / 2**20),
        "vocabulary": len(trainer.task.target_dictionary),
    }
    if count_flops:
        with FlopCounterMode(display=False) as counter:
            tokens = update(trainer, batches[len(batches) // 2])
        result["mflop_per_token"] = round(counter.get_total_flops() / tokens / 1e6)
    return result


@cache
def _processes() -> Any:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["fairseq.trainer"])
    return context


def measure(
    data: Path, flags: str, updates: int, *, repeats: int = 1, count_flops: bool = False
) -> dict[str, float]:
    """A new process has its own peak memory, and its own allocator settings."""
    words = [str(data), *shlex.split(f"{COMMON} {flags}")]
    with ProcessPoolExecutor(1, _processes()) as pool:
        return pool.submit(_measure, words, updates, repeats, count_flops).result()
