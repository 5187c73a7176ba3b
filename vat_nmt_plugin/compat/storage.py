"""How fairseq reads and writes checkpoints."""

import ast
from pathlib import Path
from typing import Any

import fairseq.utils
import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

from ..errors import refuse, refusing
from ..storage import tensor_files
from ..storage.files import copy_file

# fairseq passes list-valued settings, those of a checkpoint too, to `eval`. They are literals.
fairseq.utils.eval = lambda setting: ast.literal_eval(str(setting))


class _TorchThatRunsNoCode:
    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)

    def load(self, file: Any, map_location: Any = None, **_unsafe: Any) -> Any:
        with refusing():
            return tensor_files.load(file, getattr(file, "name", file), map_location)


# Some builds pass `weights_only=False`, and TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD does it for the rest.
checkpoint_utils.torch = _TorchThatRunsNoCode()

_stock_save = checkpoint_utils.torch_persistent_save


def _save(state: Any, filename: str, async_write: bool = False) -> None:
    weights = state.get("model", {}).items() if Path(filename).name != "crash.pt" else ()
    # Placeholders such as `_float_tensor` hold whatever was in memory.
    if not all(w.isfinite().all() for name, w in weights if name.endswith(("weight", "bias"))):
        refuse(f"{filename}: not saved, the weights are NaN or infinite; use a lower --lr")
    if async_write or "://" in filename:
        return _stock_save(state, filename, async_write)
    with refusing():
        return tensor_files.save(state, Path(filename))


# On a full disk fairseq writes three times into one file, and leaves that behind.
checkpoint_utils.torch_persistent_save = _save

_stock_copy = PathManager.copy


def _copy_atomically(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
    if "://" in dst_path:  # a remote store of iopath's
        return bool(_stock_copy(src_path, dst_path, overwrite))
    with refusing():
        copy_file(Path(src_path), Path(dst_path))
    return True


# checkpoint_last.pt is a plain copy of the newest checkpoint: a kill would leave half of it.
PathManager.copy = staticmethod(_copy_atomically)
