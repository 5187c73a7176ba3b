"""The arguments of `prepare`, and what it prints."""

import statistics
from argparse import Namespace
from functools import partial
from itertools import islice
from pathlib import Path

from ..choices import LABEL_TASKS, MAX_DROPPED, MISALIGNED
from ..compat.flag_fields import as_flag
from ..corpora.catalogue import NAMES as CORPORA
from ..corpora.spool import sample_step
from ..errors import UserError
from ..storage.data_folder import DataFolder
from ..storage.manifests import TRANSLATE, DataSettings
from ..text.preprocessing import CASES
from ..text.subwords import KINDS
from .arguments import (
    LIST,
    OFF,
    ON,
    Command,
    above_zero,
    add_columns,
    counts_text,
    default_of,
    options_for,
    positive,
)

_LABELLING_FLAGS = ("text_column", "label_column")
_TRANSLATION_FLAGS = (
    *("tgt", "corpus", "local", "downloads", "mirror", "subwords", "max_length", "max_ratio"),
    *("normalize", "moses", "columns", "weights", "seed", "misaligned", "max_dropped"),
)
_MEASURED_PAIRS = 10_000
_SAMPLE_WIDTH = 200


def add_prepare_command(command: Command) -> None:
    add, default = command(prepare), partial(default_of, DataSettings)
    add("--task", choices=(TRANSLATE, *LABEL_TASKS), default=TRANSLATE, help=default("task"))
    add("--src", metavar="LANG", help="the source language's code; to label: en")
    add("--tgt", metavar="LANG", help="the target language's code")
    add("--out", required=True, type=Path, metavar="DATA", help="the folder to create")
    add("--train", **LIST, metavar="P", help="a TMX, CSV or other file, or P of P.SRC and P.TGT")
    add("--weights", nargs="+", type=above_zero, metavar="W", help="one for each --train corpus")
    add("--valid", metavar="P", help="the development set (default: held out from --train)")
    add("--test", **LIST, metavar="P", help="test sets")
    add("--seed", type=int, metavar="N", help=f"for holding pairs out ({default('seed')})")
    add_columns(add)
    add("--corpus", choices=CORPORA, help="a known corpus, in place of --train and --valid")
    add("--from", **LIST, dest="local", type=Path, metavar="PATH", help="its archives or folders")
    add("--downloads", type=Path, metavar="DIR", help="where its downloads are kept")
    add("--mirror", metavar="URL", help="download its archives from here")
    # Without defaults: a known corpus has its own.
    add("--subwords", choices=KINDS, help=default("subwords"))
    add(
        "--vocab-size", type=positive, metavar="N", help="pieces or merges (default: by the corpus)"
    )
    add("--max-length", type=positive, metavar="N", help=f"in subwords ({default('max_length')})")
    add(
        "--max-ratio",
        type=float,
        metavar="R",
        help=f"of the sides' lengths ({default('max_ratio')})",
    )
    add("--max-dropped", type=above_zero, metavar="R", help=f"share (default: {MAX_DROPPED:.2f})")
    add("--misaligned", choices=MISALIGNED, help="where the sides do not match (default: stop)")
    add("--no-clean", **OFF, dest="clean", help="drop only empty and too long pairs")
    add("--normalize", **ON, help="normalise punctuation as Moses does")
    add("--moses", **ON, help="tokenise, escape and detokenise as Moses does")
    add("--case", choices=CASES, help="default: markers; true is Moses's truecasing")
    add("--text-column", nargs="+", metavar="NAME", help="to label: one, or two for pairs")
    add("--label-column", metavar="NAME", help="or a CoNLL column's number, or a CoNLL-U field")


def prepare(args: Namespace) -> None:
    """Turn parallel or labelled text into training data."""
    data = run_prepare(args)
    manifest = data.manifest
    unit = "examples" if manifest.scheme else "pairs"
    print(
        f"{args.out}: {unit}: {counts_text(manifest.pairs)}; "
        f"dropped: {counts_text(manifest.dropped)}; vocabulary {manifest.vocabulary:,}"
    )
    if manifest.scheme:
        from ..labelling.scheme import listed

        labels = manifest.scheme.labels
        print(f"{len(labels):,} labels: {listed(labels)}")
    for doubt in manifest.doubts:
        print(f"Kept, but worth a look: {doubt}")
    _print_samples(data)


def run_prepare(args: Namespace) -> DataFolder:
    translates = args.task == TRANSLATE
    for name in _LABELLING_FLAGS if translates else _TRANSLATION_FLAGS:
        if getattr(args, name):
            flag = "--from" if name == "local" else as_flag(name)
            raise UserError(f"{flag} does not go with --task {args.task}")
    options = options_for(DataSettings, args)
    options.update(out=args.out, train=args.train, valid=args.valid, tests=args.test)
    return (_prepare_parallel if translates else _prepare_labelled)(args, options)


def _prepare_labelled(args: Namespace, options: dict[str, object]) -> DataFolder:
    from ..labelling.prepare import prepare_labelled

    if not args.train:
        raise UserError(f"--task {args.task} needs --train FILE")
    return prepare_labelled(**options)  # type: ignore[arg-type]


def _prepare_parallel(args: Namespace, options: dict[str, object]) -> DataFolder:
    from ..pipeline import prepare as pipeline

    if not (args.src and args.tgt):
        raise UserError("give the languages with --src and --tgt, or --task classify or tag")
    is_known = args.corpus and not (args.train or args.valid)
    is_own = args.train and not (args.corpus or args.local or args.downloads or args.mirror)
    if not (is_known or is_own):
        raise UserError("give either --train, or --corpus and where to find it")
    for name in ("corpus", "local", "downloads", "mirror", "misaligned", "max_dropped"):
        if value := getattr(args, name):
            options[name] = value
    return pipeline.prepare(**options)  # type: ignore[arg-type]


def _print_samples(data: DataFolder) -> None:
    manifest = data.manifest
    step = sample_step(manifest.pairs["train"], _MEASURED_PAIRS)
    rows = list(islice(data.rows("train"), 0, None, step))
    for side, lang in enumerate(manifest.settings.text_languages):
        lengths = [len(row[side]) for row in rows]
        usual = statistics.median(lengths)
        print(
            f"{lang}: lines of {usual:.0f} characters as a rule, and up to about {max(lengths):,}"
        )
    print("From the start, the middle and the end of the training text:")
    sides = manifest.settings.src, manifest.settings.tgt
    for place in sorted({0, len(rows) // 2, len(rows) - 1}):
        for lang, line in zip(sides, rows[place], strict=True):
            shown = "".join(character if character.isprintable() else " " for character in line)
            print(f"  {lang}: {shown[:_SAMPLE_WIDTH]}{'...' * (len(shown) > _SAMPLE_WIDTH)}")
