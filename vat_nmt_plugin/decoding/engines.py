"""Which decoder runs a stored model, and the cache of its conversion to CTranslate2."""

import contextlib
import json
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..storage.files import atomic, write_json
from .search import Decoder, Search
from .stored_model import StoredModel

_FACTS = "facts.json"


def open_decoder(
    model: StoredModel, search: Search, device: str, engine: str, checkpoint: dict[str, Any] | None
) -> Decoder:
    """Each engine is imported on demand, so that a converted run needs no torch."""
    if engine == "ctranslate2" and device != "cpu":
        raise UserError("--engine ctranslate2 runs on the CPU only; leave out --device")
    if engine != "fairseq" and device == "cpu" and checkpoint is None:
        from .ctranslate2_decoder import CTranslate2Decoder

        files = _converted(model)
        facts = json.loads(files[_FACTS])
        if not facts["obstacle"]:
            return CTranslate2Decoder(files, facts["positions"], search)
        if engine == "ctranslate2":
            raise UserError(f"{model.checkpoint}: {facts['obstacle']}; use --engine fairseq")
    from .checkpoints import load_model
    from .fairseq_decoder import FairseqDecoder

    return FairseqDecoder(load_model(model, checkpoint), search, device)


def _converted(stored: StoredModel) -> dict[str, bytes]:
    with contextlib.ExitStack() as stack:
        if stored.run and os.access(stored.run.path, os.W_OK):
            cache = stored.run.converted
        else:
            cache = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder = cache / f"{stored.fingerprint[:16]}-{version('ctranslate2')}"
        if not folder.exists():
            _convert(stored, folder)
        return {path.name: path.read_bytes() for path in folder.iterdir()}


def _convert(stored: StoredModel, folder: Path) -> None:
    from .checkpoints import load_model
    from .conversion import conversion_obstacle, write_ctranslate2

    model = load_model(stored)
    obstacle = conversion_obstacle(model)
    for stale in folder.parent.glob("[0-9a-f]*"):
        if stale != folder:
            shutil.rmtree(stale, ignore_errors=True)
    try:
        with atomic(folder) as draft:
            write_json(
                draft / _FACTS, {"obstacle": obstacle, "positions": min(model.max_positions())}
            )
            if not obstacle:
                write_ctranslate2(model, draft)
    except OSError:
        if not folder.exists():  # otherwise another process has just done the same
            raise
