"""Trains and scores the 10,000-pair Multi30k setting through the documented commands.

Resumable: finished runs and scores are kept. Test scores are taken only after the sweep.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
from itertools import islice
from typing import Any

from vat_nmt_plugin.evaluation.metrics import bleu
from vat_nmt_plugin.storage.configs import PLUGIN_DIR
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.storage.files import write_json
from vat_nmt_plugin.storage.run_folder import RunFolder

from .report import base_parser, command_line, machine, print_table

PAIRS = 10_000
DELAYED_START = 1500
EPSILONS = (0.01, 0.03, 0.1)
SEEDS = (1, 2, 3)


def call(command: str, *arguments: object) -> str:
    words = command_line(command, *arguments)
    print(command, *arguments, file=sys.stderr)
    result = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stdout


class Experiment:
    def __init__(self, args: argparse.Namespace) -> None:
        self.work = args.work
        self.data = DataFolder(self.work / "data")
        self.results: dict[str, dict[str, float]] = {}
        self.corpus = corpus = args.corpora / "multi30k/task1"
        self.work.mkdir(parents=True, exist_ok=True)
        for lang in ("de", "en"):
            with (corpus / f"train.{lang}").open("rb") as whole:
                (self.work / f"train.{lang}").write_bytes(b"".join(islice(whole, PAIRS)))
        self.prepare("de", "en", self.data)

    def prepare(self, src: str, tgt: str, data: DataFolder, case: str = "keep") -> DataFolder:
        if not data.exists():
            call(
                *("vat-nmt", "prepare", "--src", src, "--tgt", tgt, "--vocab-size", 4000),
                *("--train", self.work / "train", "--valid", self.corpus / "val", "--no-clean"),
                *("--test", self.corpus / "test_2016_flickr", "--out", data.path, "--case", case),
            )
        return data

    @property
    def marked(self) -> DataFolder:
        """The same pairs with case markers."""
        return self.prepare("de", "en", DataFolder(self.work / "data-markers"), "markers")

    def train(
        self,
        name: str,
        recipe: str,
        seed: int,
        *flags: object,
        data: DataFolder | None = None,
        size: str = "tiny-adam",
    ) -> RunFolder:
        run = RunFolder(self.work / f"{name}-{seed}")
        if not run.model.exists():
            call(
                *("vat-nmt", "train", (data or self.data).path, "--recipe", recipe, "--size", size),
                *("--out", run.path, "--seed", seed, "--mixed-precision", "off", *flags),
            )
        return run

    def baseline(self, seed: int) -> RunFolder:
        keep = ("--keep-interval-updates-pattern", DELAYED_START)
        return self.train("baseline", "baseline", seed, *keep)

    def reverse(self) -> RunFolder:
        """The baseline from English to German."""
        data = self.prepare("en", "de", DataFolder(self.work / "data-reverse"))
        return self.train("reverse", "baseline", 1, data=data)

    def baseline_bf16(self, seed: int) -> RunFolder:
        return self.train("baseline-bf16", "baseline", seed, "--mixed-precision", "bf16")

    def vat(self, epsilon: float, seed: int) -> RunFolder:
        # Up to the delayed start a VAT run is the baseline, bit for bit, so it takes over there.
        (shared,) = self.baseline(seed).checkpoints.glob(f"checkpoint_*_{DELAYED_START}.pt")
        flags = ("--perturb-epsilon", epsilon, "--continue-once", shared)
        return self.train(f"vat-{epsilon}", "vat", seed, *flags)

    def score(self, run: RunFolder, measure: str) -> float:
        # Kept with the run, so that a new run is never given an earlier one's scores.
        kept = run.path / "scores.json"
        scores = json.loads(kept.read_bytes()) if kept.exists() else {}
        if measure not in scores:
            scores[measure] = round(self._measure(run, measure), 3)
            write_json(kept, scores)
        self.results[run.path.name] = scores
        return scores[measure]

    def _measure(self, run: RunFolder, measure: str) -> float:
        if "bleu" not in measure:  # a figure of the last validation
            return float(re.findall(rf'"{measure}": "([-\d.e]+)"', run.log.read_text())[-1])
        if measure == "test_bleu_generate":
            out = call(
                *("fairseq-generate", self.data.bin, "--user-dir", PLUGIN_DIR, "--path", run.model),
                *("--bpe", "vat_nmt", "--subword-dir", run.subwords, "--scoring", "sacrebleu"),
                *("--max-tokens", 2000, "--quiet"),
            )
            return float(re.findall(r"BLEU = ([\d.]+)", out)[-1])
        split = measure.removesuffix("_bleu")
        out = call("vat-nmt", "translate", run.path, "--input", self.data.text(split, "de"))
        return bleu(out.splitlines(), self.data.lines(split, "en")).score


def sweep(experiment: Experiment) -> float:
    """Print the sweep, and return the epsilon with the best development BLEU."""
    runs: dict[Any, RunFolder] = {"none": experiment.baseline(1)}
    runs |= {epsilon: experiment.vat(epsilon, 1) for epsilon in EPSILONS}
    rows = [
        [epsilon, experiment.score(run, "valid_loss"), f"{experiment.score(run, 'valid_bleu'):.2f}"]
        for epsilon, run in runs.items()
    ]
    print_table(["Epsilon", "Development loss", "Development BLEU"], rows)
    return max(EPSILONS, key=lambda epsilon: experiment.score(runs[epsilon], "valid_bleu"))


def compare(experiment: Experiment, epsilon: float) -> None:
    systems = {
        "baseline, float32": experiment.baseline,
        f"VAT {epsilon}, float32": lambda seed: experiment.vat(epsilon, seed),
        "baseline, bfloat16": experiment.baseline_bf16,
    }
    rows = []
    for name, system in systems.items():
        ours = [experiment.score(system(seed), "test_bleu") for seed in SEEDS]
        generate = experiment.score(system(SEEDS[0]), "test_bleu_generate")
        summary = f"{statistics.mean(ours):.2f} ± {statistics.stdev(ours):.2f}"
        rows.append([name, *(f"{score:.2f}" for score in ours), summary, f"{generate:.2f}"])
    seeds = [f"Seed {seed}" for seed in SEEDS]
    print_table(["test2016 BLEU", *seeds, "Mean ± s.d.", "Seed 1 by `fairseq-generate`"], rows)


def main() -> None:
    parser = base_parser(__doc__, "quality")
    parser.add_argument("--sweep-only", action="store_true", help="stop before the test set")
    args = parser.parse_args()
    experiment = Experiment(args)
    epsilon = sweep(experiment)
    if not args.sweep_only:
        compare(experiment, epsilon)
    write_json(args.out, {"machine": machine(), "results": experiment.results})


if __name__ == "__main__":
    main()
