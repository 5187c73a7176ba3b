"""The `vat-nmt` command."""

import importlib.util
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from ..errors import FAIRSEQ_MEND, REFUSAL_PREFIX, UserError, describe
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
    # Unwind as for Ctrl-C, so that drafts are removed and fairseq is stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if args.command not in ("path", "noise") and not importlib.util.find_spec("fairseq"):
            raise UserError(f"fairseq is not installed; {FAIRSEQ_MEND}")
        args.run(args)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `vat-nmt translate RUN | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        print(f"{REFUSAL_PREFIX}{describe(error)}", file=sys.stderr)
        return 1
    return 0
