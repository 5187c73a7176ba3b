"""What fairseq's trainer tells its parts, and how it forms batches."""

import atexit
import contextlib
import queue
import sys
import threading
from typing import Any

import numpy as np
import torch
from fairseq.data import data_utils, iterators
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from ..errors import refuse
from ..objectives.muon import mark_hidden_matrices
from ..objectives.precision import Precision

_stock_train_step = Trainer.train_step


def _train_step(trainer: Trainer, *args: Any, **options: Any) -> Any:
    try:
        return _stock_train_step(trainer, *args, **options)
    except FloatingPointError as error:
        cause = " ".join(str(error).split()).partition(". ")[0]
        refuse(
            f"training diverged in update {trainer.get_num_updates() + 1} ({cause}); earlier "
            "checkpoints are kept, and a new run with a lower --lr can --finetune-from-model one"
        )


# A NaN would end in pages of tensors and a traceback.
Trainer.train_step = _train_step

_stock_set_num_updates = Trainer.set_num_updates


def _set_num_updates(trainer: Trainer, num_updates: int) -> None:
    _stock_set_num_updates(trainer, num_updates)
    if hasattr(trainer.get_criterion(), "set_num_updates"):
        trainer.get_criterion().set_num_updates(num_updates)


# fairseq tells models how far training is, but not criterions, which need it for their ramps.
Trainer.set_num_updates = _set_num_updates

_stock_build_optimizer = Trainer._build_optimizer


def _build_optimizer(trainer: Trainer) -> None:
    if getattr(trainer.cfg.optimizer, "_name", None) != "muon":
        return _stock_build_optimizer(trainer)
    mark_hidden_matrices(model := trainer.get_model())
    _stock_build_optimizer(trainer)
    wanted, weight = getattr(trainer.cfg.criterion, "mixed_precision", ""), next(model.parameters())
    precision = Precision.choose(wanted if wanted in ("auto", "bf16") else "off", weight)
    # Ranks have to take the very same step, whichever processors they are on.
    if precision.is_cpu_bfloat16(weight.device) and trainer.data_parallel_world_size == 1:
        trainer.optimizer.optimizer.dtype = torch.bfloat16


# An optimiser is given bare tensors: it cannot tell an embedding table from a layer's matrix, nor
# what precision the criterion was asked for.
Trainer._build_optimizer = _build_optimizer


def _early_stopping() -> dict[str, Any]:
    """fairseq-train keeps the count for --patience on a function, in a module of any name."""
    for name in ("__main__", "fairseq_cli.train"):
        if function := getattr(sys.modules.get(name), "should_stop_early", None):
            return vars(function)
    return {}


_stock_save_checkpoint = Trainer.save_checkpoint


def _save_checkpoint(trainer: Trainer, filename: str, extra_state: dict[str, Any]) -> Any:
    state = extra_state | {"early_stopping": dict(_early_stopping())}
    return _stock_save_checkpoint(trainer, filename, state)


# Each resume would start that count again.
Trainer.save_checkpoint = _save_checkpoint

_stock_load_checkpoint = Trainer.load_checkpoint


def _load_checkpoint(
    trainer: Trainer, filename: str, reset_optimizer: bool = False, *args: Any, **options: Any
) -> Any:
    trainer.get_model().warm_start = reset_optimizer
    extra_state = _stock_load_checkpoint(trainer, filename, reset_optimizer, *args, **options)
    if extra_state and not reset_optimizer:
        _early_stopping().update(extra_state.get("early_stopping", {}))
    return extra_state


# Nor can a model tell a warm start, which may add new weights, from a resume, which may not.
Trainer.load_checkpoint = _load_checkpoint

_stock_prepare_sample = Trainer._prepare_sample


def _prepare_sample(trainer: Trainer, sample: Any, *args: Any, **options: Any) -> Any:
    if isinstance(sample, dict) and sample and hasattr(trainer.get_criterion(), "count_on_host"):
        trainer.get_criterion().count_on_host(sample)
    return _stock_prepare_sample(trainer, sample, *args, **options)


# A criterion sees a batch only once it is on the device.
Trainer._prepare_sample = _prepare_sample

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


@atexit.register
def _stop_threads() -> None:
    """A thread that is inside PyTorch when Python ends aborts the process, trained or not."""
    for reader in threading.enumerate():
        while isinstance(reader, iterators.BackgroundConsumer) and reader.is_alive():
            reader._max_len = 0
            with contextlib.suppress(queue.Empty):
                reader._queue.get(timeout=0.01)
