"""The `vat-nmt` command."""

import importlib.util
import io
import logging
import sys
from collections.abc import Sequence

from ..errors import FAIRSEQ_MEND, UserError
from .exit_status import exit_status
from .parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args, unknown = parser.parse_known_args(argv)
    args.fairseq_flags = unknown
    if args.fairseq_flags and args.command not in ("train", "backtranslate", "study"):
        parser.error(f"unrecognized arguments: {' '.join(args.fairseq_flags)}")
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("vat_nmt_plugin").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name in an ASCII locale is no failure
        sys.stdout.reconfigure(errors="backslashreplace")

    def run() -> None:
        if args.command not in ("path", "noise") and not importlib.util.find_spec("fairseq"):
            raise UserError(f"fairseq is not installed; {FAIRSEQ_MEND}")
        args.run(args)

    return exit_status(run)
