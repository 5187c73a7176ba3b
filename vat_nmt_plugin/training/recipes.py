"""From a recipe, a size and the command line to the flags of `fairseq-train`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..storage.configs import find_config, hint, is_shipped, read_layer
from ..storage.flags import Layer, layered, parse_flags
from ..storage.manifests import Flags
from .trainable import translation_files

# Each of these brings flags of its own, and takes away those of what it replaces.
_PARTS = {"arch", "criterion", "task", "optimizer", "lr-scheduler"}


@dataclass(frozen=True)
class Layers:
    files: list[tuple[Path, Layer]]
    given: Flags  # on the command line

    @classmethod
    def read(cls, files: Sequence[Path], size: str, given: Flags) -> "Layers":
        layers = [(path, read_layer(path, size)) for path in files]
        if not any("criterion" in layer for _, layer in layers):
            plain = find_config("recipes", "baseline")  # the shared flags need a criterion of ours
            layers.insert(0, (plain, read_layer(plain, size)))
        return cls(layers, given)

    def written_by_user(self) -> set[str]:
        own = (layer for path, layer in self.files if not is_shipped(path))
        return set(self.given).union(*own)

    def resolved(self) -> Flags:
        flags, own = (
            layered(*(layer for _, layer in self.files), self.given),
            self.written_by_user(),
        )
        self._check_removals()
        if own & _PARTS:
            from ..compat.known_flags import unknown_flags  # imports fairseq, which takes seconds

            for name in unknown_flags(flags) - own:
                del flags[name]
        return flags

    def _check_removals(self) -> None:
        """fairseq never sees a flag that is switched off, so it cannot notice a misspelt one."""
        below: set[str] = set()
        for path, layer in self.files:
            idle = [name for name, values in layer.items() if values is None and name not in below]
            below.update(layer)
            if idle and not is_shipped(path):
                from ..compat.known_flags import all_flags

                for name in sorted(set(idle) - all_flags()):
                    raise UserError(f"{path}: unknown flag {name!r}; {hint(name, all_flags())}")


def resolve_flags(recipe: str, size: str, extra: Sequence[str]) -> Flags:
    """For translation: the common flags, overridden by the size, the recipe and `extra`."""
    files = translation_files(find_config("recipes", recipe), size)
    return Layers.read(files, size, parse_flags(extra)).resolved()
