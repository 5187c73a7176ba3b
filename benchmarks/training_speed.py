"""Times whole fairseq updates, optimiser included, for each method on the same real batches."""

import itertools
import sys
from pathlib import Path
from typing import Any

from vat_nmt_plugin.pipeline.prepare import prepare
from vat_nmt_plugin.storage.files import write_json

from .report import base_parser, machine, print_table
from .updates import OURS, SIZES, STOCK, measure, size_flags

CORPORA = {
    "short": ["multi30k/task1/train"],
    "long": [
        "iwslt/2016/train-sample/train.de-en",
        *(f"wmt/news-2009-2012/newstest{year}" for year in range(2009, 2013)),
    ],
}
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
        options["case"] = "keep"
        prepare(train=str(prefix), valid=valid, out=out, **options)
    return out / "bin"


def main() -> None:
    parser = base_parser(__doc__, "training_speed")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["tiny", "iwslt"])
    parser.add_argument("--sentences", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--vocabularies", nargs="+", type=int, default=[8000, 32000])
    parser.add_argument("--max-tokens", type=int, default=2048)
    parser.add_argument("--updates", type=int, default=3, help="timed updates per measurement")
    parser.add_argument("--peer", help="fairseq-train flags of another criterion to time as well")
    parser.add_argument("--bfloat16", action="store_true", help="time ours in that, not in float32")
    args = parser.parse_args()

    from vat_nmt_plugin.objectives.precision import cpu_has_native_bfloat16

    methods = dict(METHODS)
    if args.bfloat16:
        if not cpu_has_native_bfloat16():
            parser.error("this processor has no native bfloat16")
        methods = {x: METHODS[x] for x in ("stock plain", "textbook VAT")} | NATIVE_BF16_METHODS
        args.out = args.out.with_stem(f"{args.out.stem}_bfloat16")
    if args.peer:
        methods["peer"] = f"{STOCK} {args.peer}"
    results: dict[str, dict[str, Any]] = {}
    for size, corpus, pieces in itertools.product(args.sizes, args.sentences, args.vocabularies):
        data = prepared_data(args.corpora, args.work, corpus, pieces)
        case = f"{size}, {corpus}, {pieces // 1000}k"
        results[case] = {}
        for name, flags in methods.items():
            flags = f"--cpu {size_flags(size)} --max-tokens {args.max_tokens} {flags}"
            # The first try at a shape generates its kernels, which a long run has done before.
            repeats = 2 if "bfloat16" in name else 1
            results[case][name] = measure(data, flags, args.updates, repeats=repeats)
            print(case, name, results[case][name], file=sys.stderr)
    settings = {"max_tokens": args.max_tokens, "updates": args.updates}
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
