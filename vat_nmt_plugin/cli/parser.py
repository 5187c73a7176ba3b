"""The arguments of each command."""

import argparse
from collections.abc import Callable
from pathlib import Path

from .. import __version__
from ..corpora.catalogue import NAMES as CORPORA
from ..corpora.label_scheme import TASKS
from ..pipeline.recipes import DEFAULT_RECIPE, names
from ..pipeline.search import BACKTRANSLATION_METHODS, CHOICE_SETS, EXPORT_FORMATS, QUANTIZATIONS
from ..text.preprocessing import CASES
from ..text.subwords import KINDS
from . import commands
from .arguments import LIST, OFF, ON, Add, above_zero, add_cluster, add_decoding, positive
from .evaluation_arguments import add_evaluation_commands


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vat-nmt", description="Train translation models that survive noisy text."
    )
    parser.add_argument("--version", action="version", version=f"vat-nmt {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], None]) -> Add:
        # No abbreviations: they would swallow flags that are meant for fairseq.
        sub = subparsers.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        sub.set_defaults(run=run)
        return sub.add_argument

    add = command(commands.demo)
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="keep the data and runs here (default: only the report)",
    )

    add = command(commands.prepare)
    add("--task", choices=("translate", *TASKS), default="translate", help="default: %(default)s")
    add("--src", metavar="LANG", help="source language, as in the file names; to label: en")
    add("--tgt", metavar="LANG", help="target language, as in the file names")
    add("--out", required=True, type=Path, metavar="DATA", help="the folder to create")
    add("--train", **LIST, metavar="P", help="a prefix of P.SRC and P.TGT, or a known format")
    add("--valid", metavar="P", help="the development set")
    add("--test", **LIST, metavar="P", help="test sets")
    add("--corpus", choices=CORPORA, help="a known corpus, in place of --train and --valid")
    add("--from", **LIST, dest="local", type=Path, metavar="PATH", help="its archives or folders")
    add("--downloads", type=Path, metavar="DIR", help="where its downloads are kept")
    add("--mirror", metavar="URL", help="download its archives from here")
    # Without defaults: a known corpus has its own.
    add("--subwords", choices=KINDS, help=f"default: {KINDS[0]}")
    add("--vocab-size", type=positive, metavar="N", help="pieces or merges (default: 8000)")
    add("--max-length", type=positive, metavar="N", help="in subwords (default: 250)")
    add("--max-ratio", type=float, metavar="R", help="of the sides' lengths (default: 3)")
    add("--no-clean", **OFF, dest="clean", help="drop only empty and too long pairs")
    add("--normalize", **ON, help="normalise punctuation as Moses does")
    add("--moses", **ON, help="tokenise, escape and detokenise as Moses does")
    add("--case", choices=CASES, help="default: markers; true is Moses's truecasing")
    add("--text-column", nargs="+", metavar="NAME", help="to label: one, or two for pairs")
    add("--label-column", metavar="NAME", help="or a CoNLL column's number, or a CoNLL-U field")

    add = command(commands.train)
    add("data", type=Path, metavar="DATA", help="a folder made by `prepare`")
    add("--out", required=True, type=Path, metavar="RUN", help="the run to create or resume")
    for flag, default in (("recipe", DEFAULT_RECIPE), ("size", "tiny")):
        choices = ", ".join(names(f"{flag}s"))
        add(f"--{flag}", help=f"{choices} or a YAML file (default: {default})")
    add("--encoder", help="to label: bow, cnn (default), lstm, or a Hugging Face name or folder")
    add("--choose-on", choices=CHOICE_SETS, help="clean development text, or noisy text as well")

    for line_filter in (commands.translate, commands.label):
        add = command(line_filter)
        add("run_path", type=Path, metavar="RUN", help="a folder made by `train`")
        add("--input", type=Path, metavar="FILE", help="default: standard input")
        add("--output", type=Path, metavar="FILE", help="default: standard output")
        if line_filter is commands.translate:
            add_decoding(add)

    add = command(commands.export)
    add("run_path", type=Path, metavar="RUN", help="a folder made by `train`")
    add("--to", required=True, choices=EXPORT_FORMATS)
    add("--out", required=True, type=Path, metavar="DIR", help="the folder to create")
    add("--quantization", choices=QUANTIZATIONS, default="float32", help="for CTranslate2")

    add = command(commands.backtranslate)
    add("data", type=Path, metavar="DATA", help="a folder made by `prepare` or `backtranslate`")
    add("--mono", **LIST, required=True, type=Path, metavar="FILE", help="target-language text")
    add("--out", required=True, type=Path, metavar="DATA", help="the folder to create")
    add("--model", type=Path, metavar="RUN", help="a reverse model (default: train one)")
    add("--size", default="tiny", help="of the reverse model to train (default: %(default)s)")
    add("--recipe", default="baseline", help="and its recipe (default: %(default)s)")
    add("--method", choices=BACKTRANSLATION_METHODS, default="beam", help="default: %(default)s")
    add("--beam", type=positive, default=5, metavar="N", help="default: %(default)s")
    add("--topk", type=positive, default=10, metavar="K", help="default: %(default)s")
    add("--ratio", type=above_zero, metavar="R", help="synthetic per real pair (default: all text)")
    add("--upsample", type=positive, default=1, metavar="N", help="copies of each real pair")
    add("--no-tag", action="store_false", dest="tag", help="leave <bt> off synthetic sources")
    add("--seed", type=int, default=1, metavar="N", help="default: %(default)s")
    add("--shard-lines", type=positive, default=10_000, metavar="N", help="default: %(default)s")
    add_cluster(add)

    add_evaluation_commands(command)
    command(commands.doctor)
    command(commands.path)
    return parser
