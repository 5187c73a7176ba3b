"""What the commands that test models print."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..evaluation.attacks.plan import Attack
from ..evaluation.systems import Foreign, System, open_systems
from .arguments import cluster_for, options_for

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


def _systems(args: Namespace) -> tuple[list[System], str, str]:
    return open_systems(args.systems, Foreign(args.src, args.tgt, args.dict, args.subword_model))


def print_answers(results: dict[str, Any], out: Path) -> None:
    for answer in results["answers"]:
        print(answer["headline"], *answer["details"], sep="\n  ")
    print(f"Report: {out / 'report.html'}")


def evaluate(args: Namespace) -> None:
    """Compare systems on clean, noisy and out-of-domain text, and write a report."""
    from ..pipeline import evaluate as pipeline

    options = options_for(pipeline.Evaluation, args)
    print_answers(pipeline.evaluate(*_systems(args), args.out, **options), args.out)


def attack(args: Namespace) -> None:
    """Search for small changes to test sentences that damage the systems' output most."""
    options = options_for(Attack, args)
    Attack(**options)  # a mistake should not wait for torch
    systems = _systems(args)

    from ..pipeline import attack as pipeline

    test_set = {"data": args.data, "tests": args.test, "development": args.development}
    _print_attack(pipeline.attack(*systems, args.out, test_set=test_set, **options), args.out)


def _print_attack(results: dict[str, Any], out: Path) -> None:
    from tabulate import tabulate

    rows = []
    for system, found in results["systems"].items():
        clean = {key.removeprefix("clean_"): x for key, x in found.items() if "clean_" in key}
        attacks = {name: row for name, row in found.items() if isinstance(row, dict)}
        rows += [(system, name, row) for name, row in ({"none": clean} | attacks).items()]
    columns = {key: title for key, title in _ATTACK_COLUMNS.items() if key in rows[-1][2]}
    cells = [[system, name, *map(row.get, columns)] for system, name, row in rows]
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
    from ..pipeline.study_plan import read_study

    out = args.out or Path("work") / Path(args.file).stem
    plan = read_study(args.file, args.data, args.seeds)
    runner = StudyRunner(plan, out, args.fairseq_flags, args.local, cluster_for(args))
    if args.dry_run:
        print(*runner.describe(), sep="\n")
        return
    for report, results in runner.run().items():
        print_answers(results, report)
    for folder, results in runner.attacked.items():
        _print_attack(results, folder)
    if failures := runner.failures:
        raise UserError(f"{len(failures)} failed, and the rest is done; the first: {failures[0]}")
