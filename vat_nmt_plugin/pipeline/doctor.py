"""Checks an installation by running the real pipeline for a few updates."""

import contextlib
import os
import platform
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .. import __version__
from ..errors import FAIRSEQ_MEND, UserError


def check_installation() -> Iterator[str]:
    """Yield each finding as soon as it is known."""
    yield f"vat-nmt {__version__} on Python {platform.python_version()}"
    try:
        import fairseq
        import torch
    except (ImportError, ValueError) as error:  # ValueError: PyPI's fairseq on Python 3.11
        raise UserError(f"cannot import fairseq and torch ({error}); {FAIRSEQ_MEND}") from None

    from ..objectives.precision import cpu_has_native_bfloat16
    from .demo import prepare_synthetic, short_schedule
    from .train import train
    from .translate import Translator

    yield f"fairseq {fairseq.__version__}, torch {torch.__version__}"
    yield f"GPUs: {torch.cuda.device_count()}; CPU threads: {torch.get_num_threads()}"
    yield f"native bfloat16 on this CPU: {'yes' if cpu_has_native_bfloat16() else 'no'}"
    with tempfile.TemporaryDirectory() as scratch:
        data = prepare_synthetic(Path(scratch), pairs=400, held_out=8)
        yield "prepare: ok"
        run = Path(scratch) / "run"
        train(data.path, run, extra=[*short_schedule(8), "--perturb-epsilon", "0.01"])
        Translator(run).translate(data.lines("test", "de"))
        _require_safe_loading(Path(scratch))
        yield "checkpoints that carry code are refused: ok"
    yield "train and translate: ok"


def _require_safe_loading(scratch: Path) -> None:
    """fairseq's builds differ in how they load, so each installation is tried."""
    import torch
    from fairseq import checkpoint_utils

    class CarriesCode:
        def __reduce__(self) -> tuple[object, tuple[str]]:
            return os.mkdir, (str(scratch / "ran"),)

    torch.save({"model": CarriesCode()}, scratch / "code.pt")
    with contextlib.suppress(SystemExit, Exception):
        checkpoint_utils.load_checkpoint_to_cpu(str(scratch / "code.pt"))
    if (scratch / "ran").exists():
        raise UserError(f"this fairseq runs the code in a checkpoint; {FAIRSEQ_MEND}")
