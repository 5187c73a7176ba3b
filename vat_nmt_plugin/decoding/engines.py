"""Which decoder runs a stored model, and the cache of its conversion to CTranslate2."""

import contextlib
import json
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from ..choices import DEVICE, DEVICES, ENGINE, ENGINES
from ..corpora.plain import read_lines
from ..errors import UserError, require_choice, require_count
from ..storage.files import atomic, write_json
from ..text.unicode_form import Alphabet
from .piece_model import PieceModel
from .search import Decoder, Search
from .stored_model import StoredModel

if TYPE_CHECKING:
    from ..storage.checkpoints import Checkpoint

_FACTS = "facts.json"


def open_sentence_model(
    model: StoredModel,
    search: Search,
    device: str = DEVICE,
    engine: str = ENGINE,
    checkpoint: "Checkpoint | None" = None,
) -> PieceModel:
    """The stored model, or `checkpoint` with its vocabulary."""
    require_choice("device", device, DEVICES)
    require_choice("engine", engine, ENGINES)
    require_count("beam", search.beam)
    return PieceModel(
        model.subwords,
        _open_decoder(model, search, device, engine, checkpoint),
        Alphabet.of_dictionary(read_lines(model.dictionaries[0])),
        model.copies_placeholders,
        source_tags=model.source_tag.split(),
        target_tags=model.target_tag.split(),
    )


def _open_decoder(
    model: StoredModel, search: Search, device: str, engine: str, checkpoint: "Checkpoint | None"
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
    from .fairseq_decoder import FairseqDecoder
    from .loading import load_model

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
    from .conversion import conversion_obstacle, write_ctranslate2
    from .loading import load_model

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
