"""Robust training for translation models: a fairseq `--user-dir`, a command and a Python API."""

import importlib
import sys
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import evaluate, export, prepare, train
    from .errors import UserError
    from .pipeline.translate import Translator
    from .text.noise import Noise

__version__ = "0.4.0"
__all__ = [
    "Noise",
    "Translator",
    "UserError",
    "evaluate",
    "export",
    "prepare",
    "register",
    "train",
]

_HOMES = {"Noise": "text.noise", "Translator": "pipeline.translate", "UserError": "errors"}
_FAIRSEQ_PARTS = (
    *("compat.bpe", "compat.optimizer", "criterions.adversarial"),
    *("models.robust_transformer", "tasks.noisy_translation"),
)
_LABELLING_PARTS = ("labelling.fairseq_task", "labelling.model")


def __getattr__(name: str) -> object:
    """Each name is imported when it is first used, so that importing the package is instant."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES.get(name, 'api')}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


@cache
def register() -> None:
    """Add the plugin's tasks, models, criterions, optimisers and `--bpe` to fairseq, once."""
    from importlib.util import find_spec

    from .compat.patches import patch_fairseq

    patch_fairseq()
    for part in _FAIRSEQ_PARTS + (_LABELLING_PARTS if find_spec(".labelling", __name__) else ()):
        importlib.import_module(f".{part}", __name__)


# fairseq is loaded before any user-dir. Everyone else is spared seconds of importing torch.
if "fairseq" in sys.modules:
    register()
