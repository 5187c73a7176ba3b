"""`--user-dir`, when the plugin is loaded already."""

from argparse import Namespace
from pathlib import Path

from .wrapping import Stock

_PACKAGE = __name__.partition(".")[0]


def import_once(stock: Stock, args: Namespace) -> None:
    """A checkpoint names the folder that it had on the machine that trained it."""
    folder = getattr(args, "user_dir", None)
    if not folder or Path(folder).resolve().name != _PACKAGE:
        stock(args)
