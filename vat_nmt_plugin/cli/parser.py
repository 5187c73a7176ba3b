"""The arguments of each command."""

import argparse
from collections.abc import Callable
from pathlib import Path

from .. import __version__
from ..choices import EXPORT_FORMATS, QUANTIZATIONS
from . import commands
from .arguments import Add, add_decoding
from .backtranslate import add_backtranslate_command
from .evaluation_arguments import add_evaluation_commands
from .noise import add_noise_command
from .prepare import add_prepare_command
from .train import add_train_command
from .translating import add_files, add_output_options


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

    add_prepare_command(command)
    add_train_command(command)

    for line_filter in (commands.translate, commands.label):
        add = command(line_filter)
        add("run_path", type=Path, metavar="RUN", help="a folder made by `train`")
        add_files(add)
        if line_filter is commands.translate:
            add_decoding(add)
            add_output_options(add)

    add = command(commands.export)
    add("run_path", type=Path, metavar="RUN", help="a folder made by `train`")
    add("--to", required=True, choices=EXPORT_FORMATS)
    add("--out", required=True, type=Path, metavar="DIR", help="the folder to create")
    add("--quantization", choices=QUANTIZATIONS, default="float32", help="for CTranslate2")

    add_backtranslate_command(command)
    add_noise_command(command)
    add_evaluation_commands(command)
    command(commands.doctor)
    command(commands.path)
    return parser
