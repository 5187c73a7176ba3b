"""How a function of fairseq's is replaced."""

import functools
from collections.abc import Callable
from typing import Any

Stock = Callable[..., Any]  # fairseq's own function, which has no annotations


def wrap(owner: object, name: str, replacement: Callable[..., object]) -> None:
    """Calls of `owner.name` go to `replacement`, with the stock function as first argument."""
    stock = getattr(owner, name)

    @functools.wraps(stock)
    def wrapper(*args: object, **options: object) -> object:
        return replacement(stock, *args, **options)

    setattr(owner, name, wrapper)
