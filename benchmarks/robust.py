"""The search for the `robust` recipe in the 10,000-pair setting, and its scores under noise.

Resumable: finished runs and translations are kept. The test set is only for the chosen systems.
"""

import json
from pathlib import Path

from vat_nmt_plugin.pipeline.folders import RunFolder

from .quality import DELAYED_START, Experiment, call
from .report import base_parser, print_table, record

NOISE = {"typo-0.1": "typo", "upper-1": "upper", "lower-1": "lower"}
# Kept out of training and of the choice, so they are scored on the test set alone.
UNSEEN = {"swap-0.1": "swap", "word-repeat-0.1": "word-repeat"}
DOUBLE_KL = ("--vat-weight", 3)
ONE_PASS = ("--vat-weight", 0, "--advt-weight", 0)


def systems(experiment: Experiment) -> dict[str, RunFolder]:
    keep = ("--keep-interval-updates-pattern", DELAYED_START)

    def branch(trunk: RunFolder, name: str, recipe: str, *flags: object, data=None) -> RunFolder:
        """Up to the delayed start it would repeat the trunk bit for bit, so it takes over there."""
        (shared,) = trunk.checkpoints.glob(f"checkpoint_*_{DELAYED_START}.pt")
        return experiment.train(name, recipe, 1, *flags, "--continue-once", shared, data=data)

    baseline, marked = experiment.baseline(1), experiment.marked
    trunk = experiment.train("robust-two-way", "robust", 1, *keep, *DOUBLE_KL, data=marked)
    return {
        "baseline": baseline,
        "vat": experiment.vat(0.01, 1),
        "rdrop": branch(baseline, "rdrop", "rdrop"),
        "simcut": branch(baseline, "simcut", "simcut"),
        "robust": branch(trunk, "robust-kl", "robust", data=marked),
        "one pass": branch(trunk, "noise", "robust", *ONE_PASS, data=marked),
        "KL weight 3": trunk,
        "KL weight 3, one direction": experiment.train(
            "robust-one-way", "robust", 1, *DOUBLE_KL, "--bidirectional", 0, data=marked
        ),
    }


def scores(experiment: Experiment, runs: dict[str, RunFolder], split: str, noise: dict) -> dict:
    out = experiment.work / f"robust-{split}"
    call(
        *("vat-nmt", "evaluate", *(run.path for run in runs.values())),
        *("--data", experiment.data.path, "--noise", *noise.values(), "--out", out),
        *("--cache", experiment.work / "translations", *["--development"] * (split == "valid")),
    )
    found = json.loads(Path(out, "results.json").read_bytes())["systems"]
    bleus = {
        name: {
            x: round(y["bleu"]["score"], 2) for x, y in found[run.path.name]["conditions"].items()
        }
        for name, run in runs.items()
    }
    print_table(
        [split, "Clean BLEU", *(f"Lost to {kind}" for kind in noise.values())],
        (
            [name, f"{row['clean']:.2f}", *(f"{1 - row[x] / row['clean']:.1%}" for x in noise)]
            for name, row in bleus.items()
        ),
    )
    return bleus


def main() -> None:
    parser = base_parser(__doc__, "robust", work="quality")
    parser.add_argument("--sweep-only", action="store_true", help="stop before the test set")
    args = parser.parse_args()
    runs = systems(experiment := Experiment(args))
    record(args.out, "development", scores(experiment, runs, "valid", NOISE))
    if not args.sweep_only:
        chosen = {name: runs[name] for name in ("baseline", "vat", "rdrop", "simcut", "robust")}
        record(args.out, "test", scores(experiment, chosen, "test", NOISE | UNSEEN))


if __name__ == "__main__":
    main()
