"""The search for the `robust` recipe in the 10,000-pair setting, and its scores under noise.

Resumable: finished runs and translations are kept. The test set is only for the chosen systems.
"""

from dataclasses import dataclass

import msgspec

from vat_nmt_plugin.decoding.opening import open_run, task_of
from vat_nmt_plugin.evaluation.plan import Evaluation
from vat_nmt_plugin.evaluation.systems import System
from vat_nmt_plugin.pipeline.evaluate import evaluate
from vat_nmt_plugin.storage.run_folder import RunFolder
from vat_nmt_plugin.text.augmentation import TRAINING_NOISE

from .quality import DELAYED_START, SEEDS, Experiment
from .report import base_parser, print_table, record

NOISE = {"typo-0.1": "typo", "upper-1": "upper", "lower-1": "lower"}
# Kept out of training and of the choice, so they are scored on the test set alone.
UNSEEN = {"swap-0.1": "swap", "word-repeat-0.1": "word-repeat"}
ONE_PASS = "--vat-weight 0 --advt-weight 0"
# Where the search began: the size's dropout, and fewer typos.
FIRST = f"--dropout 0.2 --source-noise {TRAINING_NOISE.replace('typo:0.2:0.75', 'typo:0.15:0.6')}"


@dataclass(frozen=True)
class Trial:
    recipe: str
    flags: str = ""
    trunk: str | None = None  # the trial that it would repeat bit for bit up to the delayed start
    markers: bool = False
    precision: str = "bf16"
    size: str = "tiny-adam"


ADVERSARY = "--perturb-direction gradient --perturb-epsilon 0.03"
GENTLE = "--lr 0.005 --weight-decay 0.1 --dropout 0.2"
TRIALS = {
    "baseline": Trial("baseline"),
    "rdrop-5": Trial("rdrop", precision="off"),
    "rdrop-3": Trial("rdrop", "--vat-weight 3", "baseline"),
    "rdrop-1.5": Trial("rdrop", "--vat-weight 1.5", "baseline"),
    "rdrop-1.5-less-dropout": Trial("rdrop", "--vat-weight 1.5 --dropout 0.1"),
    "simcut-3": Trial("simcut", precision="off"),
    "simcut-1.5": Trial("simcut", "--vat-weight 1.5", "baseline"),
    "simcut-0.75": Trial("simcut", "--vat-weight 0.75", "baseline"),
    "robust": Trial("robust", markers=True),
    "first": Trial("robust", FIRST, markers=True),
    "adversary": Trial("robust", f"{FIRST} {ADVERSARY}", "first", markers=True),
    "kl-3": Trial("robust", f"{FIRST} --vat-weight 3", markers=True, precision="off"),
    "kl-3-one-way": Trial(
        "robust", f"{FIRST} --vat-weight 3 --bidirectional 0", markers=True, precision="off"
    ),
    "one-pass": Trial("robust", f"{FIRST} {ONE_PASS}", markers=True, precision="off"),
    "no-markers": Trial("robust", f"{FIRST} {ONE_PASS}"),
    "baseline-decay": Trial("baseline", "--lr 0.01 --weight-decay 0.2"),
    "muon-baseline": Trial("baseline", size="tiny"),
    "muon-rdrop": Trial("rdrop", "--vat-weight 1.5", "muon-baseline", size="tiny"),
    "muon-simcut": Trial("simcut", "--vat-weight 0.75", "muon-baseline", size="tiny"),
    "muon-robust": Trial("robust", markers=True, size="tiny"),
    "muon-robust-gentle": Trial("robust", GENTLE, markers=True, size="tiny"),
}
# With their seeds.
CHOSEN = {"baseline": 3, "muon-baseline": 3, "muon-rdrop": 3, "muon-simcut": 1, "muon-robust": 3}


def trained(experiment: Experiment, name: str, seed: int) -> RunFolder:
    trial = TRIALS[name]
    flags = [*trial.flags.split(), "--mixed-precision", trial.precision]
    if trial.recipe == "robust":  # these trials compare methods under the task's default noise
        flags = ["--source-noise", TRAINING_NOISE, "--join-rate", 0, *flags]
    if trial.trunk:
        trunk = trained(experiment, trial.trunk, seed).checkpoints
        flags += ["--continue-once", *trunk.glob(f"checkpoint_*_{DELAYED_START}.pt")]
    else:
        flags += ["--keep-interval-updates-pattern", DELAYED_START]
    data = experiment.marked if trial.markers else None
    return experiment.train(
        f"search-{name}", trial.recipe, seed, *flags, data=data, size=trial.size
    )


def scores(experiment: Experiment, names: list[str], split: str) -> dict:
    noise, systems = NOISE if split == "valid" else NOISE | UNSEEN, []
    for name in names:
        seeds = SEEDS[: 1 if split == "valid" else CHOSEN[name]]
        runs = (trained(experiment, name, seed) for seed in seeds)
        systems.append(System(name, [open_run(run.path) for run in runs]))
    plan = Evaluation(
        data=experiment.data.path,
        development=split == "valid",
        noise=[*noise.values()],
        cache=experiment.work / "translations",
    )
    results = evaluate(task_of(experiment.data), systems, experiment.work / f"robust-{split}", plan)
    found = msgspec.to_builtins(results.systems)
    bleus = {
        name: {
            condition: [round(x, 2) for x in row["bleu"].get("seeds", [row["bleu"]["score"]])]
            for condition, row in found[name]["conditions"].items()
        }
        for name in names
    }
    print_table(
        [split, "Clean BLEU", *(f"Lost to {kind}" for kind in noise.values())],
        (
            [name, row["clean"], *(f"{1 - sum(row[x]) / sum(row['clean']):.1%}" for x in noise)]
            for name, row in bleus.items()
        ),
    )
    return bleus


def main() -> None:
    parser = base_parser(__doc__, "robust", work="quality")
    parser.add_argument("--sweep-only", action="store_true", help="stop before the test set")
    args = parser.parse_args()
    experiment = Experiment(args)
    record(args.out, "development", scores(experiment, [*TRIALS], "valid"))
    if not args.sweep_only:
        record(args.out, "test", scores(experiment, [*CHOSEN], "test"))


if __name__ == "__main__":
    main()
