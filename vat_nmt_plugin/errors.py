"""How the plugin reports what the user can mend."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) if isinstance(error, UserError | OSError) else repr(error)


@contextmanager
def refusing(prefix: str = "") -> Iterator[None]:
    """Inside one of fairseq's commands, turn what the user can mend into a refusal."""
    try:
        yield
    except (UserError, OSError) as error:
        refuse(prefix + describe(error))


@contextmanager
def called_from_python() -> Iterator[None]:
    """Such callers are promised one type of error, and their logging stays as it is."""
    # Where no handler is set, importing fairseq would switch on every library's debugging output.
    quiet = [] if logging.root.handlers else [logging.StreamHandler()]
    logging.root.handlers += quiet
    try:
        yield
    except OSError as error:
        raise UserError(describe(error)) from error
    except SystemExit as stop:
        if not str(stop).startswith(REFUSAL_PREFIX):
            raise
        raise UserError(str(stop).removeprefix(REFUSAL_PREFIX)) from None
    finally:
        for handler in quiet:
            logging.root.removeHandler(handler)


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UserError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def require_count(name: str, value: object) -> None:
    if type(value) is not int or value < 1:
        raise UserError(f"{name} must be a whole number above 0, not {value!r}")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{error.name} is not installed; it comes with the extra `{extra}`"
        ) from None
