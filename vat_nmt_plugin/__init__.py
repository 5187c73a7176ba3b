"""Robust training for translation models, as a fairseq `--user-dir`."""

import sys

__version__ = "0.3.0"


def register() -> None:
    """Add the plugin's tasks, models, criterions, optimiser and `--bpe` to fairseq. Idempotent."""
    from .compat import bpe, deprecations, optimizer, ranks, storage, training  # noqa: F401
    from .criterions import adversarial  # noqa: F401
    from .labelling import fairseq_task, model  # noqa: F401
    from .models import robust_transformer  # noqa: F401
    from .tasks import noisy_translation  # noqa: F401


# fairseq is loaded before any user-dir. Everyone else is spared seconds of importing torch.
if "fairseq" in sys.modules:
    register()
