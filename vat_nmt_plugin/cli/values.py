"""The kinds of values that arguments take."""

import argparse
import math
from collections.abc import Callable

Add = Callable[..., object]  # a parser's add_argument


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def above_zero(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return float(text)
