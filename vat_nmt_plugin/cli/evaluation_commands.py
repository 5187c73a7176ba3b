"""What the commands that test models print."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UserError
from ..evaluation.attacks.plan import Attack
from ..evaluation.attacks.results import AttackResults
from ..evaluation.plan import Evaluation, TestChoice
from ..evaluation.systems import System
from ..evaluation.task import Task
from .arguments import cluster_for, record_for

if TYPE_CHECKING:
    from ..evaluation.results import Results

_ATTACK_COLUMNS = {
    "bleu": "BLEU",
    "f1": "Entity F1",
    "accuracy": "Accuracy",
    "success": "Success %",
    "source_chrf": "Source chrF",
    "chrf_drop": "chrF drop %",
    "words_changed": "Words changed",
    "queries": "Queries",
}


def _systems(args: Namespace) -> tuple[Task, list[System]]:
    from ..decoding.foreign_model import Foreign
    from ..decoding.opening import open_systems

    return open_systems(args.systems, Foreign(args.src, args.tgt, args.dict, args.subword_model))


def print_answers(results: "Results", out: Path) -> None:
    for answer in results.answers:
        print(answer.headline, *answer.details, sep="\n  ")
    print(f"Report: {out / 'report.html'}")


def evaluate(args: Namespace) -> None:
    """Compare systems on clean, noisy and out-of-domain text, and write a report."""
    print_answers(run_evaluate(args), args.out)


def run_evaluate(args: Namespace) -> "Results":
    plan, (task, systems) = record_for(Evaluation, args), _systems(args)
    from ..pipeline import evaluate as pipeline

    return pipeline.evaluate(task, systems, args.out, plan)


def attack(args: Namespace) -> None:
    """Search for small changes to test sentences that damage the systems' output most."""
    plan, (task, systems) = record_for(Attack, args), _systems(args)
    from ..pipeline import attack as pipeline

    results = pipeline.attack(task, systems, args.out, plan, record_for(TestChoice, args))
    _print_attack(results, args.out)


def _print_attack(results: AttackResults, out: Path) -> None:
    from tabulate import tabulate

    rows = []
    for system, outcome in results.systems.items():
        rows.append((system, "none", outcome.clean))
        rows += [(system, name, figures) for name, figures in outcome.attacks.items()]
    columns = {key: title for key, title in _ATTACK_COLUMNS.items() if key in rows[-1][2]}
    cells = [[system, name, *map(figures.get, columns)] for system, name, figures in rows]
    print(tabulate(cells, ["System", "Attack", *columns.values()], floatfmt=".1f"))
    print(f"Sentences and attack.json: {out}")


def saliency(args: Namespace) -> None:
    """Draw how much each source token moves each part of a model's latent."""
    from ..pipeline.saliency import write_saliency

    for drawn in write_saliency(args.runs, args.sentence, args.out, parts=args.parts):
        print(f"{drawn.model}: {drawn.translation}")
    print(f"wrote {args.out} and {args.out.with_suffix('.json')}")


def study(args: Namespace) -> None:
    """Train and compare a grid of recipes, flags and seeds. Any further flags go to each run."""
    from ..pipeline.study import StudyRunner
    from ..training.study_plan import read_study

    out = args.out or Path("work") / Path(args.file).stem
    plan = read_study(args.file, args.data, args.seeds)
    runner = StudyRunner(plan, out, args.fairseq_flags, args.local, cluster_for(args))
    if args.dry_run:
        print(*runner.describe(), sep="\n")
        return
    for report, results in runner.run().items():
        print_answers(results, report)
    for folder, achieved in runner.attacked.items():
        _print_attack(achieved, folder)
    if failures := runner.failures:
        raise UserError(f"{len(failures)} failed, and the rest is done; the first: {failures[0]}")
