"""What each command prints. Pipelines are imported on demand: most of them load torch."""

import sys
import tempfile
from argparse import Namespace
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from ..corpora.plain import decode_lines
from ..files import atomic
from ..pipeline.folders import RunFolder
from ..pipeline.recipes import PLUGIN_DIR

_WINDOW_LINES = 10_000  # sorted by length and translated together; bounds memory


def demo(args: Namespace) -> None:
    """Train and score a baseline and a VAT model on a synthetic corpus, offline."""
    from ..pipeline.demo import run_demo

    with tempfile.TemporaryDirectory() as scratch:
        results = run_demo(args.out or Path(scratch))
    print("Synthetic de-en test set. It shows that the tools work; it cannot rank the methods.")
    for recipe, (score, _) in results.items():
        print(f"{recipe:<9} BLEU {score:.1f}")
    print(results["vat"].signature)


def prepare(args: Namespace) -> None:
    """Turn parallel text into training data."""
    from ..pipeline import prepare as pipeline

    manifest = pipeline.prepare(
        src=args.src,
        tgt=args.tgt,
        train=args.train,
        valid=args.valid,
        tests=args.test,
        out=args.out,
        vocab_size=args.vocab_size,
        subwords=args.subwords,
    )
    pairs = ", ".join(f"{split} {count:,}" for split, count in manifest["pairs"].items())
    dropped = ", ".join(f"{reason} {count:,}" for reason, count in manifest["dropped"].items())
    print(f"{args.out}: pairs: {pairs}; dropped: {dropped}; vocabulary {manifest['vocabulary']:,}")


def train(args: Namespace) -> None:
    """Train a model, or resume. Any further flags go to fairseq-train."""
    from ..pipeline import train as pipeline

    selection = pipeline.train(
        args.data, args.out, recipe=args.recipe, size=args.size, extra=args.fairseq_flags
    )["selection"]
    scores = ", ".join(f"{name} {bleu:.2f}" for name, bleu in selection["development_bleu"].items())
    print(f"{RunFolder(args.out).model}: kept {selection['chosen']} (development BLEU: {scores})")


def translate(args: Namespace) -> None:
    """Translate raw text, line for line."""
    RunFolder(args.run_path).read_manifest()  # a mistyped name should not wait for torch
    with ExitStack() as stack:
        source = stack.enter_context(args.input.open("rb")) if args.input else sys.stdin.buffer
        sink = sys.stdout.buffer
        if args.output:
            # A device or pipe such as /dev/null must be written to, not replaced.
            special = args.output.exists() and not args.output.is_file()
            draft = args.output if special else stack.enter_context(atomic(args.output))
            sink = stack.enter_context(draft.open("wb"))

        from ..pipeline.translate import Translator

        translator = Translator(args.run_path, beam=args.beam, device=args.device)
        lines = decode_lines(source, args.input or "standard input")
        while window := list(islice(lines, 1 if source.isatty() else _WINDOW_LINES)):
            sink.writelines(f"{line}\n".encode() for line in translator.translate(window))
            sink.flush()


def saliency(args: Namespace) -> None:
    """Draw how much each source token moves each part of a model's latent."""
    from ..pipeline.saliency import write_saliency

    for drawn in write_saliency(args.runs, args.sentence, args.out, parts=args.parts):
        print(f"{drawn.model}: {drawn.translation}")
    print(f"wrote {args.out} and {args.out.with_suffix('.json')}")


def doctor(_args: Namespace) -> None:
    """Check the installation by really training and decoding."""
    from ..pipeline.doctor import check_installation

    for finding in check_installation():
        print(finding, flush=True)


def path(_args: Namespace) -> None:
    """Print the value for fairseq's --user-dir."""
    print(PLUGIN_DIR)
