"""Everything that adapts fairseq to today's Python and PyTorch, applied on import."""

import argparse
import ast
import shutil
import warnings
from pathlib import Path
from typing import Any

import fairseq.distributed.utils
import fairseq.utils
import numpy as np
import torch
from fairseq.data import data_utils
from fairseq.file_io import PathManager
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from .files import atomic

# Since 2.6 torch.load runs no code, and so rejects fairseq's own checkpoints: they hold a Namespace
# and, after --eval-bleu, NumPy counters. Allowing that plain data keeps `weights_only` on.
torch.serialization.add_safe_globals([argparse.Namespace, np.ndarray, np.dtype])
for _number in (np.int64(), np.float32(), np.float64()):
    _constructors: list[Any] = [value.__reduce__()[0] for value in (_number, np.array(_number))]
    torch.serialization.add_safe_globals([*_constructors, type(_number.dtype)])

# fairseq passes list-valued settings, those of a checkpoint too, to `eval`. They are literals.
fairseq.utils.eval = lambda setting: ast.literal_eval(str(setting))

# Deprecations inside fairseq, which its users cannot act on.
for _message in (
    r"hydra\.experimental\.\w+\(\) is no longer experimental",
    r"\s*The version_base parameter is not specified",
    r"(?s).*hydra\.cc/docs/.*upgrades",
    r"(?s).*strict flag in the compose API",
    r"`torch\.cuda\.amp\.\w+\(args\.\.\.\)` is deprecated",
    r"Support for mismatched key_padding_mask and attn_mask",
    r"'pin_memory' argument is set as true",
):
    warnings.filterwarnings("ignore", message=_message)


def _broadcast_object(obj: Any, src_rank: int, group: Any, dist_device: torch.device) -> Any:
    holder = [obj]
    torch.distributed.broadcast_object_list(holder, src=src_rank, group=group, device=dist_device)
    return holder[0]


# On resuming, rank 0 loads the checkpoint safely and sends it to its peers. fairseq decodes that
# message with torch.load, which now rejects its configuration objects.
fairseq.distributed.utils._broadcast_object_slow = _broadcast_object

_stock_copy = PathManager.copy


def _copy_atomically(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
    if "://" in dst_path:  # a remote store of iopath's
        return bool(_stock_copy(src_path, dst_path, overwrite))
    with atomic(Path(dst_path)) as draft:
        shutil.copyfile(src_path, draft)
    return True


# checkpoint_last.pt is a plain copy of the newest checkpoint: a kill would leave half of it.
PathManager.copy = staticmethod(_copy_atomically)

_stock_set_num_updates = Trainer.set_num_updates


def _set_num_updates(trainer: Trainer, num_updates: int) -> None:
    _stock_set_num_updates(trainer, num_updates)
    if hasattr(trainer.get_criterion(), "set_num_updates"):
        trainer.get_criterion().set_num_updates(num_updates)


# fairseq tells models how far training is, but not criterions, which need it for their ramps.
Trainer.set_num_updates = _set_num_updates

_stock_load_checkpoint = Trainer.load_checkpoint


def _load_checkpoint(
    trainer: Trainer, filename: str, reset_optimizer: bool = False, *args: Any, **options: Any
) -> Any:
    trainer.get_model().warm_start = reset_optimizer
    return _stock_load_checkpoint(trainer, filename, reset_optimizer, *args, **options)


# Nor can a model tell a warm start, which may add new weights, from a resume, which may not.
Trainer.load_checkpoint = _load_checkpoint

_stock_get_batch_iterator = FairseqTask.get_batch_iterator


def _get_batch_iterator(task: FairseqTask, dataset: Any, *args: Any, **options: Any) -> Any:
    epoch = options.get("epoch", 1)
    rebuilt = options.get("disable_iterator_cache") or options.get("update_epoch_batch_itr")
    if rebuilt or not task.can_reuse_epoch_itr(dataset) or dataset in task.dataset_to_epoch_iter:
        return _stock_get_batch_iterator(task, dataset, *args, **options)
    iterator = _stock_get_batch_iterator(task, dataset, *args, **options | {"epoch": 1})
    iterator.epoch = max(epoch, 1)
    dataset.set_epoch(epoch)
    return iterator


# fairseq groups sentences into batches once, seeded by the epoch in which the process starts. A
# resumed run would get other batches, and so other weights, than one that never stopped.
FairseqTask.get_batch_iterator = _get_batch_iterator

_stock_batch_by_size = data_utils.batch_by_size


def _batch_by_size(indices: Any, *args: Any, **options: Any) -> list[np.ndarray]:
    if not isinstance(indices, np.ndarray):
        indices = np.fromiter(indices, dtype=np.int64)
    batches = _stock_batch_by_size(indices, *args, **options)
    left_over = indices[sum(map(len, batches)) :]
    return [*batches, left_over] if len(left_over) else batches


# fairseq-fixed drops a last batch whose size is not a multiple of 8. In silence, the longest
# sentences would go missing from training, from validation and from fairseq-generate's score.
data_utils.batch_by_size = _batch_by_size
