"""How fairseq reads and writes checkpoints."""

import ast
from pathlib import Path
from typing import IO

import torch
from fairseq.data.iterators import EpochBatchIterator
from fairseq.dataclass.configs import CheckpointConfig
from fairseq.trainer import Trainer

from ..errors import refuse, refusing
from ..storage import tensor_files
from ..storage.checkpoints import Checkpoint
from ..storage.files import copy_file
from .wrapping import Stock


def literal(setting: object) -> object:
    return ast.literal_eval(str(setting))


class TorchThatRunsNoCode:
    def __getattr__(self, name: str) -> object:
        return getattr(torch, name)

    def load(
        self, file: IO[bytes], map_location: torch.device | None = None, **_unsafe: object
    ) -> Checkpoint:
        with refusing():
            return tensor_files.load(file, getattr(file, "name", file), map_location)


def save_whole(stock: Stock, state: Checkpoint, filename: str, async_write: bool = False) -> None:
    weights = state.get("model", {}).items() if Path(filename).name != "crash.pt" else ()
    # Placeholders such as `_float_tensor` hold whatever was in memory.
    if not all(w.isfinite().all() for name, w in weights if name.endswith(("weight", "bias"))):
        refuse(f"{filename}: not saved, the weights are NaN or infinite; use a lower --lr")
    if async_write or "://" in filename:
        stock(state, filename, async_write)
        return
    with refusing():
        tensor_files.save(state, Path(filename))


def copy_whole(stock: Stock, src_path: str, dst_path: str, overwrite: bool = False) -> bool:
    if "://" in dst_path:  # a remote store of iopath's
        return bool(stock(src_path, dst_path, overwrite))
    with refusing():
        copy_file(Path(src_path), Path(dst_path))
    return True


class _WithinAnEpoch:
    def __init__(self, iterator: EpochBatchIterator) -> None:
        self.epoch, self.state_dict = iterator.epoch, iterator.state_dict

    def end_of_epoch(self) -> bool:
        return False


def save_numbered_too(
    stock: Stock,
    cfg: CheckpointConfig,
    trainer: Trainer,
    iterator: EpochBatchIterator,
    loss: float | None,
) -> object:
    interval = cfg.save_interval_updates
    is_due = interval > 0 and trainer.get_num_updates() % interval == 0
    if is_due and cfg.no_epoch_checkpoints:  # or the epoch's own checkpoint takes its place
        return stock(cfg, trainer, _WithinAnEpoch(iterator), loss)
    return stock(cfg, trainer, iterator, loss)
