"""The arguments of `backtranslate`, and what it prints."""

from argparse import Namespace
from pathlib import Path

from ..choices import BACKTRANSLATION_METHODS
from .arguments import (
    LIST,
    Command,
    above_zero,
    add_cluster,
    cluster_for,
    counts_text,
    options_for,
    positive,
)


def add_backtranslate_command(command: Command) -> None:
    add = command(backtranslate)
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


def backtranslate(args: Namespace) -> None:
    """Add synthetic pairs to prepared data. Any further flags train the reverse model."""
    from ..pipeline import backtranslate as pipeline

    options = options_for(pipeline.Plan, args)
    options |= {"model": args.model, "cluster": cluster_for(args)}
    options |= {"reverse_size": args.size, "reverse_recipe": args.recipe}
    synthetic = pipeline.backtranslate(
        args.data, args.mono, args.out, reverse_flags=args.fairseq_flags, **options
    )["synthetic"]
    print(f"monolingual lines: {counts_text(synthetic['monolingual'])}")
    print(
        f"{args.out}: {synthetic['real_pairs']:,} real pairs x {args.upsample} and "
        f"{synthetic['pairs']:,} synthetic, ratio {synthetic['ratio']:g}; "
        f"dropped: {counts_text(synthetic['dropped'])}"
    )
