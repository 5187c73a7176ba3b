"""What each command prints. Pipelines are imported on demand: most of them load torch."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from ..corpora.plain import decode_lines
from ..files import atomic
from ..folders import RunFolder
from ..pipeline.recipes import PLUGIN_DIR
from .evaluation_commands import print_answers

_WINDOW_LINES = 10_000  # sorted by length and translated together; bounds memory

LineFilter = Callable[[list[str]], list[str]]


def demo(args: Namespace) -> None:
    """Train and compare a baseline and a robust model on a synthetic corpus, offline."""
    from ..pipeline.demo import run_demo

    report = args.out / "report" if args.out else Path(tempfile.mkdtemp(prefix="vat-nmt-demo-"))
    with tempfile.TemporaryDirectory() as scratch:
        results = run_demo(args.out or Path(scratch), report)
    print("Synthetic de-en test set. It shows the tools at work, not what real text would give.")
    for recipe, system in results["systems"].items():
        print(f"{recipe:<9} BLEU {system['conditions']['clean']['bleu']['score']:.1f}")
    print(results["signatures"]["BLEU"])
    print_answers(results, report)


def translate(args: Namespace) -> None:
    """Translate raw text, line for line."""

    def load() -> LineFilter:
        from ..pipeline.translate import Translator

        options = {"beam": args.beam, "device": args.device, "engine": args.engine}
        return Translator(args.run_path, **options).translate

    _filter_lines(args, load)


def label(args: Namespace) -> None:
    """Print each line's label, or its words' tags. A tab parts the texts of a pair."""

    def load() -> LineFilter:
        from ..pipeline.label import Predictor

        return Predictor(args.run_path).labelling(args.input or "standard input")

    _filter_lines(args, load)


def _filter_lines(args: Namespace, load: Callable[[], LineFilter]) -> None:
    RunFolder(args.run_path).read_manifest()  # a mistyped name should not wait for torch
    with ExitStack() as stack:
        source = stack.enter_context(args.input.open("rb")) if args.input else sys.stdin.buffer
        sink = sys.stdout.buffer
        if args.output:
            # A device or pipe such as /dev/null must be written to, not replaced.
            special = args.output.exists() and not args.output.is_file()
            draft = args.output if special else stack.enter_context(atomic(args.output))
            sink = stack.enter_context(draft.open("wb"))
        convert, lines = load(), decode_lines(source, args.input or "standard input")
        while window := list(islice(lines, 1 if source.isatty() else _WINDOW_LINES)):
            sink.writelines(f"{line}\n".encode() for line in convert(window))
            sink.flush()


def export(args: Namespace) -> None:
    """Write a model that runs without this plugin."""
    RunFolder(args.run_path).read_manifest()  # a mistyped name should not wait for torch

    from ..pipeline import export as pipeline

    pipeline.export(args.run_path, args.out, to=args.to, quantization=args.quantization)
    print(f"{args.out}: a {args.to} model; try `python {args.out / 'translate.py'} < FILE`")


def doctor(_args: Namespace) -> None:
    """Check the installation by really training and decoding."""
    from ..pipeline.doctor import check_installation

    for finding in check_installation():
        print(finding, flush=True)


def path(_args: Namespace) -> None:
    """Print the value for fairseq's --user-dir."""
    print(PLUGIN_DIR)
