"""Runs the shipped studies of classifiers and taggers on the samples, and keeps their scores.

Resumable: finished runs are kept.
"""

import json
from pathlib import Path

from .labelled_samples import write_samples
from .quality import call
from .report import base_parser, record

# Each part's study, and further flags.
PARTS = {
    "weights": ("label-weights",),
    "cnn": ("label-attacks-cnn",),
    "bow": ("label-attacks", "--encoder", "bow"),
    "lstm": ("label-attacks", "--encoder", "lstm"),
    "inference": ("label-inference",),
    "domains": ("label-domains",),
}


def summary(folder: Path) -> dict:
    """For each system: each seed's score under each condition, and on the attacked sample."""
    report = json.loads((folder / "report/results.json").read_bytes())
    found = {
        name: {
            condition: row[report["metric"]].get("seeds", [row[report["metric"]]["score"]])
            for condition, row in system["conditions"].items()
        }
        for name, system in report["systems"].items()
    }
    for file in sorted(folder.glob("attack-*/attack.json")):
        attack, label = json.loads(file.read_bytes()), file.parent.name.removeprefix("attack-")
        (method,) = attack["settings"]["method"]
        for name, system in attack["systems"].items():
            runs = system.get("seeds", [system])
            found[name]["sample"] = [run["clean_accuracy"] for run in runs]
            found[name][label] = [run[method]["accuracy"] for run in runs]
    return {
        name: {key: [round(x, 2) for x in scores] for key, scores in row.items()}
        for name, row in found.items()
    }


def main() -> None:
    parser = base_parser(__doc__, "labelling")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    if not (samples := args.work / "samples").exists():
        write_samples(args.corpora, samples)
    for part in args.parts:
        study, *flags = PARTS[part]
        out = args.work / "-".join([study, *flags[1:]])
        call("vat-nmt", "study", study, "--from", samples, "--out", out, *flags)
        for report in sorted(out.glob("*/report")):
            record(args.out, f"{part}, {report.parent.name}", summary(report.parent))


if __name__ == "__main__":
    main()
