"""The arguments of each command."""

import argparse
from collections.abc import Callable
from pathlib import Path

from .. import __version__
from ..pipeline.recipes import names
from ..text.subwords import KINDS
from . import commands


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vat-nmt", description="Train translation models that survive noisy text."
    )
    parser.add_argument("--version", action="version", version=f"vat-nmt {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], None]) -> Callable[..., object]:
        # No abbreviations: they would swallow flags that are meant for fairseq.
        sub = subparsers.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        sub.set_defaults(run=run)
        return sub.add_argument

    add = command(commands.demo)
    add("--out", type=Path, metavar="DIR", help="keep the data and runs here (default: discard)")

    add = command(commands.prepare)
    add("--src", required=True, metavar="LANG", help="source language, as in the file names")
    add("--tgt", required=True, metavar="LANG", help="target language, as in the file names")
    add("--train", required=True, metavar="P", help="prefix of the files P.SRC and P.TGT")
    add("--valid", required=True, metavar="P", help="prefix of the development set")
    add("--test", nargs="+", action="extend", default=[], metavar="P", help="prefixes of test sets")
    add("--out", required=True, type=Path, metavar="DATA", help="the folder to create")
    add("--subwords", choices=KINDS, default=KINDS[0], help="default: %(default)s")
    add(
        "--vocab-size",
        type=_positive,
        default=8000,
        metavar="N",
        help="joint pieces; for subword-nmt, merges (default: %(default)s)",
    )

    add = command(commands.train)
    add("data", type=Path, metavar="DATA", help="a folder made by `prepare`")
    add("--out", required=True, type=Path, metavar="RUN", help="the run to create or resume")
    for flag, default in (("recipe", "vat"), ("size", "tiny")):
        choices = ", ".join(names(f"{flag}s"))
        add(f"--{flag}", default=default, help=f"{choices} or a YAML file (default: {default})")

    add = command(commands.translate)
    add("run_path", type=Path, metavar="RUN", help="a folder made by `train`")
    add("--input", type=Path, metavar="FILE", help="default: standard input")
    add("--output", type=Path, metavar="FILE", help="default: standard output")
    add("--beam", type=_positive, default=5, metavar="N", help="default: %(default)s")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="default: %(default)s")

    add = command(commands.saliency)
    add("runs", nargs="+", type=Path, metavar="RUN", help="one run, or two to draw side by side")
    add("sentence", help="the source text, in quotes")
    add("--out", required=True, type=Path, metavar="FILE", help="a .png, .pdf or .svg file")
    add("--parts", type=_positive, default=4, metavar="K", help="slices of a model without heads")

    command(commands.doctor)
    command(commands.path)
    return parser
