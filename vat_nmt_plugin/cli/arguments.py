"""Kinds of arguments that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import fields

from ..choices import DEVICE, DEVICES, ENGINE, ENGINES
from ..runtime.jobs import CLUSTERS, Cluster
from ..storage.records import Record
from .translating import add_text_options
from .values import Add as Add
from .values import above_zero as above_zero
from .values import positive as positive

Command = Callable[[Callable[[argparse.Namespace], None]], Add]
Settings = TypeVar("Settings", bound=Record)

LIST: dict[str, object] = {"nargs": "+", "action": "extend", "default": []}
ON: dict[str, object] = {"action": "store_const", "const": True}
OFF: dict[str, object] = {"action": "store_const", "const": False}


def add_decoding(add: Add) -> None:
    add_text_options(add)
    add("--device", choices=DEVICES, default=DEVICE, help="default: %(default)s")
    add("--engine", choices=ENGINES, default=ENGINE, help="auto: CTranslate2 if the model converts")


def add_columns(add: Add) -> None:
    add("--columns", nargs=2, metavar=("SOURCE", "TARGET"), help="of a table: names or numbers")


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


def options_for(record: type[Record], args: argparse.Namespace) -> dict[str, object]:
    """The arguments that were given and are fields of `record`, which holds the defaults."""
    given = {name: getattr(args, name, None) for name in record.__struct_fields__}
    return {name: value for name, value in given.items() if value not in (None, [])}


def record_for(record: type[Settings], args: argparse.Namespace) -> Settings:
    return record(**options_for(record, args))


def default_of(record: type[Record], name: str) -> str:
    """For a help text."""
    default = next(field.default for field in fields(record) if field.name == name)
    return f"default: {default:g}" if isinstance(default, float) else f"default: {default}"


def counts_text(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
