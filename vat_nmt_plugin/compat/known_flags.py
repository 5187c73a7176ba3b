"""Which flags `fairseq-train` has. That depends on the architecture, the criterion and more."""

import dataclasses
from argparse import SUPPRESS, ArgumentParser
from functools import cache

from fairseq import models, options, tasks
from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.registry import REGISTRIES

from .. import register
from ..storage.flags import text
from ..storage.manifests import Flags

register()


def unknown_flags(flags: Flags) -> set[str]:
    """Those that no chosen part has. A part that is itself unknown is left for fairseq to name."""
    defaults = options.get_training_parser()
    known = set(_flags_in(defaults))
    for kind, parts in _registries().items():
        name = text(flags, kind.replace("_", "-")) or defaults.get_default(kind)
        if name and name not in parts:
            return set()
        known |= _flags_of(parts[name]) if name else set()
    return set(flags) - known


@cache
def all_flags() -> set[str]:
    parts = {part for registry in _registries().values() for part in registry.values()}
    return set(_flags_in(options.get_training_parser())).union(*map(_flags_of, parts))


def _registries() -> dict[str, dict[str, type]]:
    others = {kind: entry["registry"] for kind, entry in REGISTRIES.items()}
    return {"arch": models.ARCH_MODEL_REGISTRY, "task": tasks.TASK_REGISTRY, **others}


def _flags_of(part: type) -> set[str]:
    parser = ArgumentParser(argument_default=SUPPRESS, conflict_handler="resolve")
    settings = getattr(part, "__dataclass", None)
    if hasattr(part, "add_args"):
        part.add_args(parser)
    elif settings and dataclasses.is_dataclass(settings):
        gen_parser_from_dataclass(parser, settings())  # type: ignore[operator]
    return set(_flags_in(parser))


def _flags_in(parser: ArgumentParser) -> list[str]:
    return [flag.removeprefix("--") for flag in parser._option_string_actions]
