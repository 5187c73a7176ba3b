"""What happens in one update of fairseq's trainer."""

from pathlib import Path

import torch
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.trainer import Trainer

from ..errors import refuse
from ..objectives.muon import mark_hidden_matrices
from ..objectives.precision import Precision
from .progress import early_stopping
from .wrapping import Stock


def train_or_refuse(
    stock: Stock, trainer: Trainer, samples: list[object], **_options: object
) -> object:
    update = trainer.get_num_updates() + 1
    is_preparing = getattr(trainer.task, "is_in_first_phase", None)
    if is_preparing and is_preparing(update, trainer.cumulative_training_time() / 3600):
        early_stopping().clear()  # --patience must not end a run that has a phase to come
    # After a dummy batch, fairseq forgets the size of the rank's real ones and misweighs them.
    samples = [sample for sample in samples if sample] or samples[:1]
    try:
        return stock(trainer, samples, raise_oom=True)
    except FloatingPointError as error:
        cause = " ".join(str(error).split()).partition(". ")[0]
        refuse(
            f"training diverged in update {update} ({cause}); earlier checkpoints are kept, "
            "and a new run with a lower --lr can --finetune-from-model one"
        )
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        refuse(f"update {update} ran out of memory; {_smaller_batches(trainer)}")


def _smaller_batches(trainer: Trainer) -> str:
    cfg, parts, batches = trainer.cfg, 2, 2 * trainer.asked_update_freq
    if not Path(cfg.checkpoint.save_dir, "checkpoint_last.pt").exists():
        # In a new run, a typed --update-freq counts for each rank.
        parts *= trainer.data_parallel_world_size // trainer.teams
        batches //= trainer.teams
    limits = {"max-tokens": cfg.dataset.max_tokens, "batch-size": cfg.dataset.batch_size}
    smaller = [f"--{name} {max(1, size // parts)}" for name, size in limits.items() if size]
    return (
        f"repeat the command with {' '.join(smaller)} --update-freq {batches}, which goes on with "
        "the same updates in half the memory"
    )


def tell_the_criterion(stock: Stock, trainer: Trainer, num_updates: int) -> None:
    stock(trainer, num_updates)
    if hasattr(trainer.get_criterion(), "set_num_updates"):
        trainer.get_criterion().set_num_updates(num_updates)


def count_on_host(
    stock: Stock, trainer: Trainer, sample: object, *args: object, **options: object
) -> object:
    if isinstance(sample, dict) and sample and hasattr(trainer.get_criterion(), "count_on_host"):
        trainer.get_criterion().count_on_host(sample)
    return stock(trainer, sample, *args, **options)


def build_optimizer(stock: Stock, trainer: Trainer) -> None:
    if getattr(trainer.cfg.optimizer, "_name", None) != "muon":
        stock(trainer)
        return
    model = trainer.get_model()
    mark_hidden_matrices(model)
    stock(trainer)
    wanted, weight = getattr(trainer.cfg.criterion, "mixed_precision", ""), next(model.parameters())
    precision = Precision.choose(wanted if wanted in ("auto", "bf16") else "off", weight)
    # Ranks have to take the very same step, whichever processors they are on.
    if precision.is_cpu_bfloat16(weight.device) and trainer.data_parallel_world_size == 1:
        trainer.optimizer.optimizer.dtype = torch.bfloat16


def scaled_step(optimizer: AMPOptimizer) -> None:
    optimizer.scaler.step(optimizer.optimizer)  # the object whose gradients were unscaled
    optimizer.scaler.update()
