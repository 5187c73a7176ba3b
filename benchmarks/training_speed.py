"""Times whole fairseq updates, optimiser included, for each method on the same real batches."""

import itertools
import logging
import multiprocessing
import resource
import shlex
import sys
import time
from pathlib import Path
from typing import Any

from vat_nmt_plugin.files import write_json
from vat_nmt_plugin.pipeline.prepare import prepare

from .report import base_parser, machine, print_table

CORPORA = {
    "short": ["multi30k/task1/train"],
    "long": [
        "iwslt/2016/train-sample/train.de-en",
        *(f"wmt/news-2009-2012/newstest{year}" for year in range(2009, 2013)),
    ],
}
COMMON = (
    "--cpu --share-all-embeddings --dropout 0.3 --label-smoothing 0.1 --lr 0.0001 --clip-norm 1 "
    "--num-workers 0"
)
STOCK = "--arch transformer --optimizer adam"
OURS = (
    "--arch robust_transformer --optimizer fused_adam --criterion vat_label_smoothed_cross_entropy"
)
SIZES = {"tiny": (4, 128, 256, 4), "iwslt": (6, 512, 1024, 4)}
METHODS = {
    "stock plain": f"{STOCK} --criterion label_smoothed_cross_entropy",
    "textbook VAT": f"{STOCK} --criterion reference_vat",
    "our VAT": OURS,
    "our plain": f"{OURS} --vat-weight 0",
}
NATIVE_BF16_METHODS = {
    f"{name}, bfloat16": f"{METHODS[name]} --mixed-precision bf16"
    for name in ("textbook VAT", "our VAT")
}
RATIOS = [
    ("our VAT", "textbook VAT"),
    ("our VAT", "stock plain"),
    ("our plain", "stock plain"),
    ("our VAT, bfloat16", "textbook VAT"),
    ("our VAT, bfloat16", "textbook VAT, bfloat16"),
    ("our VAT, bfloat16", "stock plain"),
]


def prepared_data(corpora: Path, work: Path, corpus: str, vocabulary: int) -> Path:
    prefix, out = work / corpus, work / f"{corpus}-{vocabulary}"
    work.mkdir(parents=True, exist_ok=True)
    for lang in ("de", "en"):
        parts = [(corpora / f"{part}.{lang}").read_bytes() for part in CORPORA[corpus]]
        Path(f"{prefix}.{lang}").write_bytes(b"".join(parts))
    valid = str(corpora / "multi30k/task1/val")
    if not out.exists():
        options = {"src": "de", "tgt": "en", "vocab_size": vocabulary, "clean": False}
        prepare(train=str(prefix), valid=valid, out=out, **options)
    return out / "bin"


def size_flags(size: str) -> str:
    names = ("layers", "embed-dim", "ffn-embed-dim", "attention-heads")
    pairs = itertools.product(("encoder", "decoder"), zip(names, SIZES[size], strict=True))
    return " ".join(f"--{side}-{name} {value}" for side, (name, value) in pairs)


def warm_trainer(arguments: list[str], updates: int) -> tuple[Any, list[dict[str, Any]]]:
    """fairseq's own Trainer, built as fairseq-train does, and real batches for it."""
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
    epoch, dataset = trainer.get_train_iterator(1).frozen_batches, task.dataset("train")
    chosen = [epoch[int((index + 0.5) * len(epoch) / updates)] for index in range(updates)]
    batches = [dataset.collater([dataset[int(index)] for index in batch]) for batch in chosen]

    trainer.train_step([max(batches, key=lambda batch: batch["ntokens"])])
    return trainer, batches


def measure(arguments: list[str], updates: int) -> dict[str, float]:
    trainer, batches = warm_trainer(arguments, updates)
    start = time.perf_counter()
    for batch in batches:
        trainer.train_step([batch])
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "tokens_per_second": round(sum(batch["ntokens"] for batch in batches) / seconds, 1),
        "peak_mib": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
        "vocabulary": len(trainer.task.target_dictionary),
    }


def main() -> None:
    parser = base_parser(__doc__, "training_speed")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--sentences", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--vocabularies", nargs="+", type=int, default=[8000, 32000])
    parser.add_argument("--max-tokens", type=int, default=2048)
    parser.add_argument("--updates", type=int, default=3, help="timed updates per measurement")
    parser.add_argument("--peer", help="fairseq-train flags of another criterion to time as well")
    args = parser.parse_args()

    from vat_nmt_plugin.objectives.precision import cpu_has_native_bfloat16

    native = cpu_has_native_bfloat16()
    methods = METHODS | (NATIVE_BF16_METHODS if native else {})
    if args.peer:
        methods["peer"] = f"{STOCK} {args.peer}"
    # A process for each measurement: its own peak memory, and its own allocator settings.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["fairseq.trainer"])
    results: dict[str, dict[str, Any]] = {}
    for size, corpus, pieces in itertools.product(args.sizes, args.sentences, args.vocabularies):
        data = prepared_data(args.corpora, args.work, corpus, pieces)
        case = f"{size}, {corpus}, {pieces // 1000}k"
        results[case] = {}
        for name, flags in methods.items():
            words = shlex.split(
                f"{COMMON} {size_flags(size)} --max-tokens {args.max_tokens} {flags}"
            )
            with processes.Pool(1) as pool:
                results[case][name] = pool.apply(measure, ([str(data), *words], args.updates))
            print(case, name, results[case][name], file=sys.stderr)
    settings = {"max_tokens": args.max_tokens, "updates": args.updates, "native_bfloat16": native}
    write_json(args.out, {"machine": machine(), **settings, "results": results})

    for title, key in (("Target tokens per second", "tokens_per_second"), ("Peak MiB", "peak_mib")):
        rows = [
            [case, *(f"{r[name][key]:,.0f}" for name in methods)] for case, r in results.items()
        ]
        print_table([title, *methods], rows)
    ratios = [pair for pair in RATIOS if pair[0] in methods]
    speed = "tokens_per_second"
    print_table(
        ["Speed ratio", *(" / ".join(pair) for pair in ratios)],
        [
            [case, *(f"{r[ours][speed] / r[other][speed]:.2f}" for ours, other in ratios)]
            for case, r in results.items()
        ],
    )


if __name__ == "__main__":
    main()
