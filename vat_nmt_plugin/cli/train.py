"""The arguments of `train`, and what it prints."""

from argparse import Namespace
from pathlib import Path

from ..choices import CHOICE_SETS, RECIPE, SIZE
from ..evaluation.report.names import NAMES
from ..runtime.launcher import is_follower
from ..storage.configs import names
from ..storage.run_folder import RunFolder
from .arguments import Command


def add_train_command(command: Command) -> None:
    add = command(train)
    add("data", type=Path, metavar="DATA", help="a folder made by `prepare`")
    add("--out", required=True, type=Path, metavar="RUN", help="the run to create or resume")
    for flag, default in (("recipe", RECIPE), ("size", SIZE)):
        choices = ", ".join(names(f"{flag}s"))
        add(f"--{flag}", help=f"{choices} or a YAML file (default: {default})")
    add("--encoder", help="to label: bow, cnn (default), lstm, or a Hugging Face name or folder")
    add("--choose-on", choices=CHOICE_SETS, help="clean development text, or noisy text as well")
    add("--metric", type=str.lower, choices=NAMES, help="default: bleu, or chrf where that is low")


def train(args: Namespace) -> None:
    """Train a model, or resume. Any further flags go to fairseq-train."""
    run = run_train(args)
    if is_follower() or not (selection := run.manifest.selection):
        return  # the first rank reports
    scores = []
    for name, score in selection.scores.items():
        noisy = selection.noisy_scores.get(name)
        with_noise = "" if noisy is None else f" and {noisy:.2f} with noise"
        scores.append(f"{name} {score:.2f}{with_noise}")
    title = NAMES[selection.metric]
    print(f"{run.model}: kept {selection.chosen} (development {title}: {', '.join(scores)})")


def run_train(args: Namespace) -> RunFolder:
    from ..pipeline import train as pipeline

    return pipeline.train(
        args.data,
        args.out,
        recipe=args.recipe,
        size=args.size,
        extra=[*args.fairseq_flags, *(["--encoder", args.encoder] if args.encoder else [])],
        choose_on=args.choose_on,
        metric=args.metric,
    )
