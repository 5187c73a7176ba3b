"""Robust training for translation models, as a fairseq `--user-dir`."""

import sys

__version__ = "0.3.0"


def register() -> None:
    """Add the plugin's tasks, models, criterions, optimiser and `--bpe` to fairseq. Idempotent."""
    from . import bpe, compat, optimizer  # noqa: F401
    from .criterions import adversarial  # noqa: F401
    from .models import labeller, robust_transformer  # noqa: F401
    from .tasks import labelling, noisy_translation  # noqa: F401


# fairseq is loaded before any user-dir. Everyone else is spared seconds of importing torch.
if "fairseq" in sys.modules:
    register()
