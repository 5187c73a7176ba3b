"""Attacks the 10,000-pair English-to-German baseline, beside random edits of the same size."""

import json

from .quality import Experiment, call
from .report import base_parser, record

ATTACKS = {
    "WordNet": "--wordnet --method pwws gradient-word gradient-char",
    "embeddings": "--method pwws gradient-word",
    "genetic": "--wordnet --method genetic --sentences 50",
}


def main() -> None:
    args = base_parser(__doc__, "attacks", work="quality").parse_args()
    run, out = Experiment(args).reverse(), args.work / "attacks"
    for name, flags in ATTACKS.items():
        print(
            call(
                "vat-nmt",
                "attack",
                run.path,
                "--data",
                args.work / "data-reverse",
                "--out",
                out,
                *flags.split(),
            )
        )
        summary = json.loads((out / "attack.json").read_bytes())
        record(
            args.out,
            name,
            {"sentences": summary["settings"]["sentences"], **summary["systems"][run.path.name]},
        )


if __name__ == "__main__":
    main()
