"""What each command prints. Pipelines are imported on demand: most of them load torch."""

import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

from ..storage.configs import PLUGIN_DIR
from ..storage.run_folder import RunFolder
from .evaluation_commands import print_answers
from .streams import filter_lines
from .translating import translate_lines


def demo(args: Namespace) -> None:
    """Train and compare a baseline and a robust model on a synthetic corpus, offline."""
    from ..pipeline.demo import run_demo

    report = args.out / "report" if args.out else Path(tempfile.mkdtemp(prefix="vat-nmt-demo-"))
    with tempfile.TemporaryDirectory() as scratch:
        results = run_demo(args.out or Path(scratch), report)
    print("Synthetic de-en test set. It shows the tools at work, not what real text would give.")
    for recipe in results.systems:
        print(f"{recipe:<9} BLEU {results.score(recipe):.1f}")
    print(results.signatures["BLEU"])
    print_answers(results, report)


def translate(args: Namespace) -> None:
    """Translate raw text, line for line."""
    _require_run(args.run_path)

    from ..pipeline.translate import Translator

    translate_lines(
        args, partial(Translator, args.run_path, device=args.device, engine=args.engine)
    )


def label(args: Namespace) -> None:
    """Print each line's label, or its words' tags. A tab parts the texts of a pair."""
    _require_run(args.run_path)

    from ..pipeline.label import Predictor

    name = args.input or "standard input"
    filter_lines(args.input, args.output, lambda: Predictor(args.run_path).labelling(name))


def export(args: Namespace) -> None:
    """Write a model that runs without this plugin."""
    out = run_export(args)
    print(f"{out}: a {args.to} model; try `python {out / 'translate.py'} < FILE`")


def run_export(args: Namespace) -> Path:
    _require_run(args.run_path)
    from ..pipeline import export as pipeline

    pipeline.export(args.run_path, args.out, to=args.to, quantization=args.quantization)
    return args.out


def doctor(_args: Namespace) -> None:
    """Check the installation by really training and decoding."""
    from ..pipeline.doctor import check_installation

    for finding in check_installation():
        print(finding, flush=True)


def path(_args: Namespace) -> None:
    """Print the value for fairseq's --user-dir."""
    print(PLUGIN_DIR)


def _require_run(path: Path) -> None:
    """A mistyped name should not wait for torch."""
    RunFolder(path).checked_manifest(finished=True)
