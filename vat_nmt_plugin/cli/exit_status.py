"""How a command ends: with one line for what the user can mend, and never with a traceback."""

import os
import signal
import sys
from collections.abc import Callable

from ..errors import REFUSAL_PREFIX, UserError, describe


def exit_status(command: Callable[[], None]) -> int:
    # Unwind as for Ctrl-C, so that drafts are removed and fairseq is stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        command()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `vat-nmt translate RUN | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        print(f"{REFUSAL_PREFIX}{describe(error)}", file=sys.stderr)
        return 1
    return 0
