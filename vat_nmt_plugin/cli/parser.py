"""The arguments of each command."""

import argparse
from collections.abc import Callable, Container, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from .. import __version__
from ..choices import EXPORT_FORMATS, QUANTIZATIONS
from ..errors import UserError
from . import commands
from .arguments import Add, add_decoding
from .backtranslate import add_backtranslate_command
from .evaluation_arguments import add_evaluation_commands
from .noise import add_noise_command
from .prepare import add_prepare_command
from .train import add_train_command
from .translating import add_files, add_output_options

_TAKE_FAIRSEQ_FLAGS = ("train", "backtranslate", "study")


class _RaisingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(message)


def parse(parser: argparse.ArgumentParser, words: Sequence[str] | None) -> argparse.Namespace:
    args, unknown = parser.parse_known_args(words)
    args.fairseq_flags = unknown
    if args.fairseq_flags and args.command not in _TAKE_FAIRSEQ_FLAGS:
        parser.error(f"unrecognized arguments: {' '.join(args.fairseq_flags)}")
    return args


def parse_call(
    command: str, paths: Sequence[str], flags: Mapping[str, bool | list[str]]
) -> argparse.Namespace:
    """A call from Python, read as the command line that it stands for."""
    parser = build_parser(_RaisingParser)
    own = parser.get_default("flags_of")[command]
    words = [command, *(f"./{path}" if path.startswith("-") else path for path in paths)]
    for name, value in flags.items():
        if isinstance(value, bool):
            flag = f"--{name}" if value else f"--no-{name}"
            # A flag that is off anyway, or on unless it is negated, need not be named.
            is_the_default = f"--no-{name}" in own if value else f"--{name}" in own
            if not is_the_default and (value or flag in own or command not in _TAKE_FAIRSEQ_FLAGS):
                words.append(flag)
        elif f"--{name}" in own and len(value) != 1:
            words += [f"--{name}", *value] if value else []
        else:
            words.append(f"--{name}={','.join(value)}")  # as fairseq writes a list
    return parse(parser, words)


def build_parser(
    kind: type[argparse.ArgumentParser] = argparse.ArgumentParser,
) -> argparse.ArgumentParser:
    parser = kind(prog="vat-nmt", description="Train translation models that survive noisy text.")
    parser.add_argument("--version", action="version", version=f"vat-nmt {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    flags_of: dict[str, Container[str]] = {}
    parser.set_defaults(flags_of=flags_of)

    def command(run: Callable[[argparse.Namespace], None]) -> Add:
        # No abbreviations: they would swallow flags that are meant for fairseq.
        sub = subparsers.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        sub.set_defaults(run=run)
        flags_of[run.__name__] = sub._option_string_actions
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
    add("--quantization", choices=QUANTIZATIONS, default=QUANTIZATIONS[0], help="for CTranslate2")

    add_backtranslate_command(command)
    add_noise_command(command)
    add_evaluation_commands(command)
    command(commands.doctor)
    command(commands.path)
    return parser
