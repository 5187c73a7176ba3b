"""Recipes, sizes and studies: the YAML files that are shipped, and a user's own."""

import difflib
from collections.abc import Collection
from pathlib import Path

from ..errors import UserError
from .flags import Layer, layer_of

PLUGIN_DIR = Path(__file__).resolve().parents[1]
# Inside the package when installed, beside it in a checkout.
CONFIG_DIR = next(d for d in (PLUGIN_DIR / "configs", PLUGIN_DIR.parent / "configs") if d.is_dir())
_SINGULAR = {"recipes": "recipe", "sizes": "size", "studies": "study"}


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIG_DIR / group).glob("*.yaml"))


def find_config(group: str, name: str) -> Path:
    if name in names(group):
        return CONFIG_DIR / group / f"{name}.yaml"
    if Path(name).is_file():
        return Path(name)
    raise UserError(
        f"unknown {_SINGULAR[group]} {name!r}; "
        f"choose from {', '.join(names(group))} or give a YAML file"
    )


def is_shipped(path: Path) -> bool:
    return path.is_relative_to(CONFIG_DIR)


def read_layer(path: Path, size: str = "") -> Layer:
    """Under `sizes`, a file may give flags that hold for one size alone."""
    from .yaml_files import read_yaml  # PyYAML is not needed to show the help

    content = read_yaml(path)
    sizes = content.pop("sizes", {})
    if not isinstance(sizes, dict) or not all(isinstance(x, dict) for x in sizes.values()):
        raise UserError(f"{path}: expected `sizes: {{NAME: {{flag: value}}}}`")
    known = names("sizes")
    for name in sizes:
        if name not in (*known, size) and Path(name).suffix.lower() not in (".yaml", ".yml"):
            raise UserError(f"{path}: unknown size {name!r} under `sizes`; {hint(name, known)}")
    return {**layer_of(content), **layer_of(sizes.get(size, {}))}


def hint(name: str, known: Collection[str]) -> str:
    if close := difflib.get_close_matches(name.lower(), known, 1):
        return f"did you mean {close[0]}?"
    return f"known keys: {', '.join(sorted(known))}" if len(known) < 50 else "check its spelling"
