"""What each command prints. Pipelines are imported on demand: most of them load torch."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

from ..corpora.label_scheme import listed
from ..corpora.plain import decode_lines
from ..errors import UserError
from ..evaluation.report.names import NAMES
from ..files import atomic
from ..flag_fields import as_flag
from ..folders import RunFolder
from ..pipeline.recipes import PLUGIN_DIR
from .arguments import cluster_for, options_for
from .evaluation_commands import print_answers

_WINDOW_LINES = 10_000  # sorted by length and translated together; bounds memory
_LABELLING_FLAGS = {name: as_flag(name) for name in ("text_column", "label_column")}
_TRANSLATION_FLAGS = {"local": "--from"} | {
    name: as_flag(name)
    for name in (
        *("tgt", "corpus", "downloads", "mirror", "subwords"),
        *("max_length", "max_ratio", "normalize", "moses"),
    )
}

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


def prepare(args: Namespace) -> None:
    """Turn parallel or labelled text into training data."""
    translates = args.task == "translate"
    for name, flag in (_LABELLING_FLAGS if translates else _TRANSLATION_FLAGS).items():
        if getattr(args, name):
            raise UserError(f"{flag} does not go with --task {args.task}")
    manifest = _prepare_parallel(args) if translates else _prepare_labelled(args)
    pairs, dropped = _counts(manifest["pairs"]), _counts(manifest["dropped"])
    print(
        f"{args.out}: {'pairs' if translates else 'examples'}: {pairs}; dropped: {dropped}; "
        f"vocabulary {manifest['vocabulary']:,}"
    )
    if not translates:
        labels = manifest["scheme"]["labels"]
        print(f"{len(labels):,} labels: {listed(labels)}")


def _prepare_labelled(args: Namespace) -> dict[str, Any]:
    from ..pipeline.prepare_labelled import LabelSettings, prepare_labelled

    if not args.train:
        raise UserError(f"--task {args.task} needs --train FILE")
    files = {"train": args.train, "valid": args.valid, "tests": args.test}
    return prepare_labelled(out=args.out, **files, **options_for(LabelSettings, args))


def _prepare_parallel(args: Namespace) -> dict[str, Any]:
    from ..pipeline import prepare as pipeline

    if not (args.src and args.tgt):
        raise UserError("give the languages with --src and --tgt, or --task classify or tag")
    options = options_for(pipeline.Settings, args) | {"out": args.out, "tests": args.test}
    sources = {"local": args.local, "downloads": args.downloads, "mirror": args.mirror}
    if args.corpus and not (args.train or args.valid):
        from ..pipeline.prepare_known import prepare_known

        return prepare_known(args.corpus, **sources, **options)
    if args.train and args.valid and not (args.corpus or any(sources.values())):
        return pipeline.prepare(train=args.train, valid=args.valid, **options)
    raise UserError("give either --train and --valid, or --corpus and where to find it")


def backtranslate(args: Namespace) -> None:
    """Add synthetic pairs to prepared data. Any further flags train the reverse model."""
    from ..pipeline import backtranslate as pipeline

    options = options_for(pipeline.Plan, args)
    options |= {"model": args.model, "cluster": cluster_for(args)}
    options |= {"reverse_size": args.size, "reverse_recipe": args.recipe}
    synthetic = pipeline.backtranslate(
        args.data, args.mono, args.out, reverse_flags=args.fairseq_flags, **options
    )["synthetic"]
    print(f"monolingual lines: {_counts(synthetic['monolingual'])}")
    print(
        f"{args.out}: {synthetic['real_pairs']:,} real pairs x {args.upsample} and "
        f"{synthetic['pairs']:,} synthetic, ratio {synthetic['ratio']:g}; "
        f"dropped: {_counts(synthetic['dropped'])}"
    )


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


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
