"""Every change that the plugin makes to fairseq, each with its reason."""

import atexit

import fairseq.distributed.utils
import fairseq.utils
from fairseq import checkpoint_utils
from fairseq.data import data_utils
from fairseq.file_io import PathManager
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer

from . import batches, checkpoint_files, deprecations, progress, ranks, updates, user_dir
from .wrapping import wrap


def patch_fairseq() -> None:
    deprecations.silence()
    _patch_files()
    _patch_batches()
    _patch_updates()
    _patch_ranks()


def _patch_files() -> None:
    # List-valued settings, those of a checkpoint too, are passed to `eval`. They are literals.
    fairseq.utils.eval = checkpoint_files.literal
    # Some builds load with `weights_only=False`, and a variable does it for the rest.
    checkpoint_utils.torch = checkpoint_files.TorchThatRunsNoCode()
    # On a full disk fairseq writes three times into one file, and leaves that behind.
    wrap(checkpoint_utils, "torch_persistent_save", checkpoint_files.save_whole)
    # checkpoint_last.pt is a plain copy of the newest checkpoint: a kill would leave half of it.
    wrap(PathManager, "copy", checkpoint_files.copy_whole)
    # A numbered checkpoint that falls on the end of an epoch is skipped.
    wrap(checkpoint_utils, "save_checkpoint", checkpoint_files.save_numbered_too)
    # A checkpoint lacks the count for --patience, and says nothing of its vocabulary.
    wrap(Trainer, "save_checkpoint", progress.save)
    wrap(Trainer, "load_checkpoint", progress.load)
    # The plugin under a second path, such as a symbolic link, counts as a rival module.
    wrap(fairseq.utils, "import_user_module", user_dir.import_once)


def _patch_batches() -> None:
    # fairseq-fixed drops a last batch whose size is not a multiple of 8: the longest sentences.
    wrap(data_utils, "batch_by_size", batches.with_the_remainder)
    # Batches are formed once, seeded by the epoch in which the process starts. A resumed run
    # would get other batches, and so other weights, than one that never stopped.
    wrap(FairseqTask, "get_batch_iterator", batches.as_in_the_first_epoch)
    # Each rank takes a whole batch, so the same command trains another model on more GPUs.
    wrap(Trainer, "get_train_iterator", batches.shared_among_ranks)
    # A code such as pt-BR is not found in the names of the files.
    wrap(data_utils, "infer_language_pair", batches.language_pair)
    # A thread that is inside PyTorch when Python ends aborts the process, trained or not.
    atexit.register(batches.stop_reading_threads)


def _patch_updates() -> None:
    # A NaN ends in pages of tensors, and a batch that runs out of memory is skipped.
    wrap(Trainer, "train_step", updates.train_or_refuse)
    # Models are told how far training is, but not criterions, which need it for their ramps.
    wrap(Trainer, "set_num_updates", updates.tell_the_criterion)
    # A criterion sees a batch only once it is on the device, where counting would wait for it.
    wrap(Trainer, "_prepare_sample", updates.count_on_host)
    # An optimiser is given bare tensors: it cannot tell an embedding table from a layer's matrix.
    wrap(Trainer, "_build_optimizer", updates.build_optimizer)
    # The scaler is given two different objects for one optimiser, and so unscales twice.
    AMPOptimizer.step = updates.scaled_step


def _patch_ranks() -> None:
    # Rank 0's message is decoded with torch.load, which now rejects configuration objects.
    fairseq.distributed.utils._broadcast_object_slow = ranks.broadcast_object
    # Ranks are inferred from the visible GPUs and from Slurm's variables, not from who started.
    wrap(fairseq.distributed.utils, "call_main", ranks.call_main)
    # Ranks that train apart, or on the CPU of a GPU job, would go unnoticed.
    wrap(Trainer, "__init__", ranks.checked_trainer)
