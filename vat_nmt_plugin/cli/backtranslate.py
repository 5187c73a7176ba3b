"""The arguments of `backtranslate`, and what it prints."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from ..choices import BACKTRANSLATION_METHODS
from ..storage.manifests import Backtranslation
from .arguments import (
    LIST,
    Command,
    above_zero,
    add_cluster,
    cluster_for,
    counts_text,
    default_of,
    options_for,
    positive,
)


def add_backtranslate_command(command: Command) -> None:
    add = command(backtranslate)
    add("data", type=Path, metavar="DATA", help="a folder made by `prepare` or `backtranslate`")
    add("--mono", **LIST, required=True, type=Path, metavar="FILE", help="target-language text")
    add("--out", required=True, type=Path, metavar="DATA", help="the folder to create")
    add("--model", type=Path, metavar="RUN", help="a reverse model (default: train one)")
    default = partial(default_of, Backtranslation)
    add("--size", dest="reverse_size", metavar="SIZE", help=f"of that ({default('reverse_size')})")
    add("--recipe", dest="reverse_recipe", metavar="RECIPE", help=default("reverse_recipe"))
    add("--method", choices=BACKTRANSLATION_METHODS, help=default("method"))
    add("--beam", type=positive, metavar="N", help=default("beam"))
    add("--topk", type=positive, metavar="K", help=default("topk"))
    add("--ratio", type=above_zero, metavar="R", help="synthetic per real pair (default: all text)")
    add("--upsample", type=positive, metavar="N", help="copies of each real pair")
    add("--no-tag", action="store_false", dest="tag", help="leave <bt> off synthetic sources")
    add("--seed", type=int, metavar="N", help=default("seed"))
    add("--shard-lines", type=positive, metavar="N", help=default("shard_lines"))
    add_cluster(add)


def backtranslate(args: Namespace) -> None:
    """Add synthetic pairs to prepared data. Any further flags train the reverse model."""
    from ..pipeline import backtranslate as pipeline

    options = options_for(Backtranslation, args)
    options.update(reverse_flags=args.fairseq_flags, model=args.model, cluster=cluster_for(args))
    del options["data"]
    manifest = pipeline.backtranslate(args.data, args.mono, args.out, **options).manifest  # type: ignore[arg-type]
    synthetic, plan = manifest.synthetic, manifest.backtranslation
    assert synthetic and plan
    print(f"monolingual lines: {counts_text(synthetic.monolingual)}")
    print(
        f"{args.out}: {synthetic.real_pairs:,} real pairs x {plan.upsample} and "
        f"{synthetic.pairs:,} synthetic, ratio {synthetic.ratio:g}; "
        f"dropped: {counts_text(synthetic.dropped)}"
    )
