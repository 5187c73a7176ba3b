"""Kinds of arguments that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..choices import DEVICE, DEVICES, ENGINE, ENGINES
from ..runtime.jobs import CLUSTERS, Cluster
from .translating import add_text_options
from .values import Add as Add
from .values import above_zero as above_zero
from .values import positive as positive

Command = Callable[[Callable[[argparse.Namespace], None]], Add]

LIST: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
ON: dict[str, Any] = {"action": "store_const", "const": True}
OFF: dict[str, Any] = {"action": "store_const", "const": False}


def add_decoding(add: Add) -> None:
    add_text_options(add)
    add("--device", choices=DEVICES, default=DEVICE, help="default: %(default)s")
    add("--engine", choices=ENGINES, default=ENGINE, help="auto: CTranslate2 if the model converts")


def add_lexicon(add: Add) -> None:
    add("--lexicon", type=Path, metavar="FILE", help="a word and its misspellings on each line")


def _slurm_setting(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, as in partition=gpu, not {text!r}")
    return key.replace("-", "_"), int(value) if value.isdecimal() else value


def add_cluster(add: Add) -> None:
    add("--cluster", choices=CLUSTERS, default="local", help="where jobs run (default: local)")
    add("--jobs", type=positive, metavar="N", help="at a time (default: 1; on Slurm, all)")
    add("--slurm", **LIST, type=_slurm_setting, metavar="KEY=VALUE", help="as in partition=gpu")


def cluster_for(args: argparse.Namespace) -> Cluster:
    return Cluster(args.cluster, args.jobs, dict(args.slurm))


def options_for(settings: Any, args: argparse.Namespace) -> dict[str, Any]:
    """The arguments that were given and are fields of the dataclass `settings`."""
    given = {name: getattr(args, name, None) for name in settings.__dataclass_fields__}
    return {name: value for name, value in given.items() if value is not None}


def counts_text(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
