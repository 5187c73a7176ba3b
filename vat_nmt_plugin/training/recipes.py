"""Recipes and sizes: YAML files that map `fairseq-train` flags to values."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from ..errors import UserError
from ..labelling.pretrained import DEFAULT_ENCODER, OWN_ENCODERS

PLUGIN_DIR = Path(__file__).resolve().parents[1]
# Inside the package when installed, beside it in a checkout.
CONFIG_DIR = next(d for d in (PLUGIN_DIR / "configs", PLUGIN_DIR.parent / "configs") if d.is_dir())

DEFAULT_RECIPE = "robust"
_SINGULAR = {"recipes": "recipe", "sizes": "size", "studies": "study"}

Flags = dict[str, list[str] | None]  # name without dashes -> its values; None: switched off


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIG_DIR / group).glob("*.yaml"))


def resolve_flags(recipe: str, size: str, extra: Sequence[str]) -> dict[str, list[str]]:
    """The common flags, overridden by the size, then by the recipe, then by `extra`."""
    layers = CONFIG_DIR / "common.yaml", find_config("sizes", size), find_config("recipes", recipe)
    flags = _layered(*(read_flags(path, size) for path in layers), _parse(extra))
    # The sizes are written for Transformers.
    if "".join(flags.get("arch") or ()).startswith("lstm"):
        flags |= dict.fromkeys(("encoder-normalize-before", "decoder-normalize-before"))
    return {name: values for name, values in flags.items() if values is not None}


def resolve_labelling_flags(task: str, recipe: str, extra: Sequence[str]) -> dict[str, list[str]]:
    """For a classifier or tagger: no size, and some shipped recipes have other settings."""
    folder, own, given = CONFIG_DIR / "labelling", find_config("recipes", recipe), _parse(extra)
    encoder = "".join(_layered(read_flags(own), given).get("encoder") or [DEFAULT_ENCODER])
    layers = ["common", *["pretrained"] * (encoder not in OWN_ENCODERS), *["tag"] * (task == "tag")]
    paths = [*(folder / f"{layer}.yaml" for layer in layers), own]
    if recipe in names("recipes") and recipe in names("labelling"):
        paths.append(folder / f"{recipe}.yaml")
    flags = _layered(*map(read_flags, paths), given, {"encoder": [encoder]})
    return {name: values for name, values in flags.items() if values is not None}


def _layered(*layers: Flags) -> Flags:
    flags: Flags = {}
    for layer in layers:
        # Later flags stay later, so that they also win against an alias.
        flags = {name: values for name, values in flags.items() if name not in layer} | layer
    return flags


def as_arguments(flags: dict[str, list[str]]) -> list[str]:
    return [word for name, values in flags.items() for word in (f"--{name}", *values)]


def find_config(group: str, name: str) -> Path:
    if name in names(group):
        return CONFIG_DIR / group / f"{name}.yaml"
    if Path(name).is_file():
        return Path(name)
    raise UserError(
        f"unknown {_SINGULAR[group]} {name!r}; "
        f"choose from {', '.join(names(group))} or give a YAML file"
    )


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise UserError(f"{path}: expected lines of the form `key: value`")
    return content


def read_flags(path: Path, size: str = "") -> Flags:
    """Under `sizes`, a file may give flags that hold for one size alone."""
    content = read_yaml(path)
    sizes = content.pop("sizes", {})
    if not isinstance(sizes, dict) or not all(isinstance(x, dict) for x in sizes.values()):
        raise UserError(f"{path}: expected `sizes: {{NAME: {{flag: value}}}}`")
    return flags_of(content | sizes.get(size, {}))


def flags_of(content: dict[str, Any]) -> Flags:
    flags: Flags = {}
    for key, value in content.items():
        name = str(key).lstrip("-").replace("_", "-")
        if name in ("mixed-precision", "packed-forward") and isinstance(value, bool):
            value = "on" if value else "off"  # YAML reads these two words as booleans
        if value is None or value is False:
            flags[name] = None
        else:
            flags[name] = [] if value is True else [str(value)]
    return flags


def _parse(words: Sequence[str]) -> Flags:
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
