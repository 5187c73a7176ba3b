"""How the plugin reports what the user can mend."""

from typing import NoReturn


class UserError(Exception):
    """Bad input or a bad request. The command line prints the message alone and exits with 1."""


REFUSAL_PREFIX = "vat-nmt: error: "
FAIRSEQ_MEND = (
    "on Python 3.10 install conda-forge's fairseq, "
    "on later ones fairseq-fixed==0.12.3.1 and no other fairseq"
)


def refuse(message: str) -> NoReturn:
    """Stop one of fairseq's own commands with one line.

    Its trainer would answer an ordinary exception with a traceback and a `crash.pt`.
    """
    raise SystemExit(REFUSAL_PREFIX + message)
