"""Baseline, back-translation and back-translation + VAT in the 10,000-pair setting."""

import msgspec

from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.storage.files import write_json

from .quality import DELAYED_START, PAIRS, Experiment, call
from .report import base_parser, machine, print_table


def main() -> None:
    args = base_parser(__doc__, "backtranslation", work="quality").parse_args()
    experiment, mono, mixed = (
        Experiment(args),
        args.work / "mono.en",
        DataFolder(args.work / "data-bt"),
    )
    with (experiment.corpus / "train.en").open("rb") as english:
        mono.write_bytes(b"".join(list(english)[PAIRS:]))
    reverse = experiment.reverse().path
    call(
        "vat-nmt",
        "backtranslate",
        experiment.data.path,
        "--mono",
        mono,
        "--model",
        reverse,
        "--out",
        mixed.path,
    )
    plain = experiment.train(
        "bt", "baseline", 1, "--keep-interval-updates-pattern", DELAYED_START, data=mixed
    )
    (shared,) = plain.checkpoints.glob(f"checkpoint_*_{DELAYED_START}.pt")
    runs = {
        "baseline": experiment.baseline(1),
        "back-translation": plain,
        "back-translation + VAT": experiment.train(
            "bt-vat", "vat", 1, "--continue-once", shared, data=mixed
        ),
    }
    measures = ("valid_loss", "valid_bleu", "test_bleu")
    rows = [[name, *(experiment.score(run, m) for m in measures)] for name, run in runs.items()]
    print_table(["System", "Development loss", "Development BLEU", "Test BLEU"], rows)
    synthetic = msgspec.to_builtins(mixed.manifest.synthetic)
    write_json(
        args.out, {"machine": machine(), "synthetic": synthetic, "results": experiment.results}
    )


if __name__ == "__main__":
    main()
