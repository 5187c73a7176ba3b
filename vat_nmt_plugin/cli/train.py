"""The arguments of `train`, and what it prints."""

from argparse import Namespace
from pathlib import Path

from ..choices import CHOICE_SETS
from ..evaluation.report.names import NAMES
from ..storage.run_folder import RunFolder
from ..training.recipes import DEFAULT_RECIPE, names
from .arguments import (
    Command,
)


def add_train_command(command: Command) -> None:
    add = command(train)
    add("data", type=Path, metavar="DATA", help="a folder made by `prepare`")
    add("--out", required=True, type=Path, metavar="RUN", help="the run to create or resume")
    for flag, default in (("recipe", DEFAULT_RECIPE), ("size", "tiny")):
        choices = ", ".join(names(f"{flag}s"))
        add(f"--{flag}", help=f"{choices} or a YAML file (default: {default})")
    add("--encoder", help="to label: bow, cnn (default), lstm, or a Hugging Face name or folder")
    add("--choose-on", choices=CHOICE_SETS, help="clean development text, or noisy text as well")


def train(args: Namespace) -> None:
    """Train a model, or resume. Any further flags go to fairseq-train."""
    from ..pipeline import train as pipeline

    options = {"recipe": args.recipe, "size": args.size, "choose_on": args.choose_on}
    extra = [*args.fairseq_flags, *(["--encoder", args.encoder] if args.encoder else [])]
    manifest = pipeline.train(args.data, args.out, extra=extra, **options)
    if not (selection := manifest.get("selection")):
        return  # rank 0 reports
    metric = next(name for name in NAMES if f"development_{name}" in selection)
    noisy = selection.get(f"noisy_development_{metric}", {})
    scores = ", ".join(
        f"{name} {score:.2f}" + (f" and {noisy[name]:.2f} with noise" if noisy else "")
        for name, score in selection[f"development_{metric}"].items()
    )
    kept = f"{RunFolder(args.out).model}: kept {selection['chosen']}"
    print(f"{kept} (development {NAMES[metric]}: {scores})")
