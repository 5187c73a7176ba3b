"""The arguments of `prepare`, and what it prints."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..compat.flag_fields import as_flag
from ..corpora.catalogue import NAMES as CORPORA
from ..errors import UserError
from ..labelling.scheme import TASKS, listed
from ..text.preprocessing import CASES
from ..text.subwords import KINDS
from .arguments import (
    LIST,
    OFF,
    ON,
    Command,
    counts_text,
    options_for,
    positive,
)

_LABELLING_FLAGS = {name: as_flag(name) for name in ("text_column", "label_column")}
_TRANSLATION_FLAGS = {"local": "--from"} | {
    name: as_flag(name)
    for name in (
        *("tgt", "corpus", "downloads", "mirror", "subwords"),
        *("max_length", "max_ratio", "normalize", "moses"),
    )
}


def add_prepare_command(command: Command) -> None:
    add = command(prepare)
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


def prepare(args: Namespace) -> None:
    """Turn parallel or labelled text into training data."""
    translates = args.task == "translate"
    for name, flag in (_LABELLING_FLAGS if translates else _TRANSLATION_FLAGS).items():
        if getattr(args, name):
            raise UserError(f"{flag} does not go with --task {args.task}")
    manifest = _prepare_parallel(args) if translates else _prepare_labelled(args)
    pairs, dropped = counts_text(manifest["pairs"]), counts_text(manifest["dropped"])
    print(
        f"{args.out}: {'pairs' if translates else 'examples'}: {pairs}; dropped: {dropped}; "
        f"vocabulary {manifest['vocabulary']:,}"
    )
    if not translates:
        labels = manifest["scheme"]["labels"]
        print(f"{len(labels):,} labels: {listed(labels)}")


def _prepare_labelled(args: Namespace) -> dict[str, Any]:
    from ..labelling.prepare import LabelSettings, prepare_labelled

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
