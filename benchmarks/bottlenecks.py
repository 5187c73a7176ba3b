"""Sweeps each bottleneck's penalty from 0 in the 10,000-pair setting, and plots the sweeps."""

import logging
from pathlib import Path

from matplotlib.figure import Figure

from vat_nmt_plugin.criterions.config import BOTTLENECK_DEFAULTS
from vat_nmt_plugin.storage.files import write_json

from .quality import SEEDS, Experiment
from .report import base_parser, machine, print_table

WEIGHTS = (0, 0.01, 0.1)
SWEEPS = {
    "vib-tc": ("tc_weight", "valid_total_correlation", "Total correlation (nats)"),
    "heads": ("heads_weight", "valid_head_similarity", "Head similarity"),
}


def main() -> None:
    parser = base_parser(__doc__, "bottlenecks", work="quality")
    parser.add_argument("--figure", type=Path, default=Path("docs/images/bottleneck-sweeps.png"))
    parser.add_argument("--sweep-only", action="store_true", help="stop before the test set")
    args = parser.parse_args()
    logging.disable(logging.INFO)  # importing fairseq switches on every debug message
    experiment = Experiment(args)
    score = experiment.score
    baselines = [score(experiment.baseline(seed), "valid_bleu") for seed in SEEDS]
    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    chosen = {"vib": experiment.train("vib-tc-0", "vib-tc", 1, "--tc-weight", 0)}
    for (top, bottom), (recipe, (name, measure, label)) in zip(
        figure.subplots(2, 2, sharex="col", sharey=False).T, SWEEPS.items(), strict=True
    ):
        flag = "--" + name.replace("_", "-")
        runs = {w: experiment.train(f"{recipe}-{w}", recipe, 1, flag, w) for w in WEIGHTS}
        columns = {
            m: [score(run, m) for run in runs.values()]
            for m in (measure, "valid_loss", "valid_bleu")
        }
        print_table(
            [flag, label, "Development loss", "Development BLEU"],
            zip(WEIGHTS, *columns.values(), strict=True),
        )
        chosen[recipe] = runs[BOTTLENECK_DEFAULTS[name]]
        places = [str(weight) for weight in WEIGHTS]
        top.plot(places, columns[measure], marker="o")
        bottom.plot(places, columns["valid_bleu"], marker="o")
        bottom.axhspan(min(baselines), max(baselines), color="0.9", label="baseline, 3 seeds")
        top.set(title=recipe, ylabel=label)
        bottom.set(
            xlabel=flag,
            ylabel="Development BLEU",
            ylim=(min(baselines) - 1.5, max(baselines) + 1.5),
        )
        bottom.legend(frameon=False, loc="lower left")
    args.figure.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(args.figure, dpi=130)
    if not args.sweep_only:
        chosen = {f"baseline, seed {seed}": experiment.baseline(seed) for seed in SEEDS} | chosen
        print_table(
            ["System", "Test BLEU"], ((n, score(run, "test_bleu")) for n, run in chosen.items())
        )
    write_json(args.out, {"machine": machine(), "results": experiment.results})


if __name__ == "__main__":
    main()
