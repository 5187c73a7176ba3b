"""The `vat-nmt` command."""

import importlib.util
import io
import logging
import sys
from collections.abc import Sequence

from ..errors import FAIRSEQ_MEND, UserError
from .exit_status import exit_status
from .parser import build_parser, parse


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(build_parser(), argv)
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("vat_nmt_plugin").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name in an ASCII locale is no failure
        sys.stdout.reconfigure(errors="backslashreplace")

    def run() -> None:
        if args.command not in ("path", "noise") and not importlib.util.find_spec("fairseq"):
            raise UserError(f"fairseq is not installed; {FAIRSEQ_MEND}")
        args.run(args)

    return exit_status(run)
