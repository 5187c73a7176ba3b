"""The flags of `fairseq-train`, as layers that override one another."""

import contextlib
import math
import re
from collections.abc import Mapping, Sequence

from ..errors import UserError
from .manifests import Flags

Layer = Mapping[str, list[str] | None]  # a name without dashes, and its values; None removes it


def layered(*layers: Layer) -> Flags:
    flags: Flags = {}
    for layer in layers:
        for name, values in layer.items():
            flags.pop(name, None)  # later flags stay later, so that they also win against an alias
            if values is not None:
                flags[name] = values
    return flags


def parse_flags(words: Sequence[str]) -> Flags:
    flags: Flags = {}
    values: list[str] | None = None
    for word in words:
        if match := re.fullmatch(r"--([^=]+)(?:=(.*))?", word, re.DOTALL):
            flags[match[1]] = values = [] if match[2] is None else [match[2]]
        elif values is None:
            raise UserError(f"unexpected argument {word!r}; fairseq's flags start with --")
        else:
            values.append(word)
    return flags


def as_arguments(flags: Flags) -> list[str]:
    return [word for name, values in flags.items() for word in (f"--{name}", *values)]


def layer_of(content: Mapping[str, object]) -> Layer:
    """From the keys and values of a YAML file."""
    layer: dict[str, list[str] | None] = {}
    for key, value in content.items():
        name = key.lstrip("-").replace("_", "-")
        if name in ("mixed-precision", "packed-forward") and isinstance(value, bool):
            value = "on" if value else "off"  # YAML reads these two words as booleans
        if value is None or value is False:
            layer[name] = None
        else:
            layer[name] = [] if value is True else [str(value)]
    return layer


def text(flags: Flags, name: str) -> str:
    return " ".join(flags.get(name, ()))


def number(flags: Flags, name: str) -> float:
    """The value of a numeric flag, or 0, which is how fairseq spells "no limit"."""
    written = " ".join(flags.get(name, ["0"]))
    with contextlib.suppress(ValueError):
        if math.isfinite(value := float(written)):
            return value
    raise UserError(f"--{name} needs a number, not {written!r}")
