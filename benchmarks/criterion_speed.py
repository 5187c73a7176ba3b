"""Times every recipe on every model, beside what stock fairseq offers, on the same batches."""

from vat_nmt_plugin.storage.configs import CONFIG_DIR, names, read_layer
from vat_nmt_plugin.storage.flags import as_arguments, layered

from .quality import Experiment
from .report import base_parser, print_table, record
from .updates import measure, size_flags

LSTM = "--encoder-embed-dim 128 --decoder-embed-dim 128 --decoder-out-embed-dim 128"
MODELS = {
    "robust_transformer": f"--arch robust_transformer {size_flags('tiny')}",
    "transformer": f"--arch transformer {size_flags('tiny')}",
    "lstm": f"--arch lstm {LSTM} --encoder-bidirectional",
}
PEERS = {
    "stock plain": "--criterion label_smoothed_cross_entropy",
    "stock R-Drop": "--criterion label_smoothed_cross_entropy_with_rdrop --rdrop-alpha 5",
    "textbook VAT": "--criterion reference_vat",
}


def our_methods() -> dict[str, str]:
    methods = {}
    for name in names("recipes"):
        flags = layered(read_layer(CONFIG_DIR / f"recipes/{name}.yaml"))
        flags.pop("bidirectional", None)  # a share of a schedule, and there is none here
        methods[name] = " ".join(as_arguments(flags))
    extras = {"noising task": "--task noisy_translation", "Muon": "--optimizer muon"}
    return methods | {f"baseline, {x}": f"{methods['baseline']} {extras[x]}" for x in extras}


def applies(method: str, flags: str, model: str) -> bool:
    if model == "robust_transformer":
        return method not in PEERS
    # fairseq's R-Drop hands the LSTM an unsorted batch, which it refuses.
    return "--bottleneck" not in flags and (method, model) != ("stock R-Drop", "lstm")


def main() -> None:
    parser = base_parser(__doc__, "criterion_speed", work="quality")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--updates", type=int, default=3, help="batches per measurement")
    parser.add_argument("--repeats", type=int, default=3, help="of each; the fastest counts")
    parser.add_argument("--methods", nargs="+", help="default: all")
    parser.add_argument("--mixed-precision", default="off", help="of our methods")
    args = parser.parse_args()
    data = Experiment(args).marked.bin
    methods = {name: f"{flags} --optimizer adam" for name, flags in PEERS.items()}
    ours = f"--optimizer fused_adam --mixed-precision {args.mixed_precision}"
    methods |= {name: f"{ours} {flags}" for name, flags in our_methods().items()}
    methods = {name: methods[name] for name in args.methods or methods}
    speeds: dict[str, dict[str, int]] = {model: {} for model in args.models}
    for model, found in speeds.items():
        for name, flags in methods.items():
            if applies(name, flags, model):
                words = f"--cpu --batch-size 96 {MODELS[model]} {flags}"
                result = measure(data, words, args.updates, repeats=args.repeats)
                found[name] = round(result["tokens_per_second"])
        record(
            args.out, model + f", {args.mixed_precision}" * (args.mixed_precision != "off"), found
        )
    rows = (
        [name, *(f"{x[name]:,}" if name in x else "" for x in speeds.values())] for name in methods
    )
    print_table(["Target tokens per second", *speeds], rows)


if __name__ == "__main__":
    main()
