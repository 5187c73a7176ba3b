"""Several processes that train one model. They do so together, or not at all."""

import inspect
import logging
import os
from collections.abc import Callable
from pathlib import Path

import torch
from fairseq.dataclass.configs import FairseqConfig
from fairseq.trainer import Trainer

from ..errors import refuse
from ..runtime.launcher import Launch, has_gpus_from_slurm, launch
from .batches import share_each_update
from .wrapping import Stock

logger = logging.getLogger(__name__)


def broadcast_object(
    obj: object, src_rank: int, group: torch.distributed.ProcessGroup, dist_device: torch.device
) -> object:
    holder = [obj]
    torch.distributed.broadcast_object_list(holder, src=src_rank, group=group, device=dist_device)
    return holder[0]


def call_main(
    stock: Stock, cfg: FairseqConfig, main: Callable[..., None], **options: object
) -> None:
    peers = launch()
    if not peers:
        # Alone, as in a batch script without `srun`: any other ranks are for this process to start.
        for name in ("SLURM_STEP_NODELIST", "SLURM_JOB_NODELIST"):
            os.environ.pop(name, None)
        if cfg.distributed_training.distributed_init_method is None:
            cfg.distributed_training.distributed_port = -1  # with one, fairseq waits for Slurm's
    elif Path(inspect.getfile(main)).stem == "train":
        _join(peers, cfg)
    stock(cfg, main, **options)
    if torch.distributed.is_initialized():  # fairseq leaves its threads to run into Python's exit
        torch.distributed.destroy_process_group()


def _join(peers: Launch, cfg: FairseqConfig) -> None:
    """fairseq counts the GPUs that it sees. With one or none, each rank would feel alone."""
    ranks, gpus = cfg.distributed_training, 0 if cfg.common.cpu else torch.cuda.device_count()
    # With a port and several GPUs, fairseq's own way for Slurm applies: it may spawn more ranks.
    has_own_way = gpus and ranks.distributed_port > 0 and ranks.distributed_world_size > 1
    if has_own_way or ranks.distributed_init_method is not None:
        return
    ranks.distributed_init_method = peers.meeting_point(ranks.distributed_port)
    ranks.distributed_world_size, ranks.distributed_rank = peers.size, peers.rank
    ranks.distributed_no_spawn, ranks.device_id = True, peers.local_rank % max(gpus, 1)
    if not gpus:
        ranks.distributed_backend = "gloo"
        if str(ranks.ddp_backend) in ("pytorch_ddp", "c10d"):  # fairseq gives these a GPU
            ranks.ddp_backend = "legacy_ddp"


def checked_trainer(stock: Stock, trainer: Trainer, *args: object, **options: object) -> None:
    stock(trainer, *args, **options)
    if has_gpus_from_slurm() and not (trainer.cuda or trainer.cfg.common.cpu):
        cause = "finds none" if torch.version.cuda else "was built without CUDA"
        refuse(
            f"this job was given GPUs, but PyTorch {torch.__version__} {cause}; install a build "
            "that suits them, or pass --cpu"
        )
    if peers := launch():
        _require_one_job(trainer, peers)
    share_each_update(trainer)
    logger.info("training on %s", _described(trainer))


def _described(trainer: Trainer) -> str:
    ranks = trainer.data_parallel_world_size
    if trainer.cuda:
        device = f"the GPU ({torch.cuda.get_device_name()})"
    else:
        device = f"the CPU (threads: {torch.get_num_threads()})"
    return device if ranks == 1 else f"{device}, in each of {ranks} ranks"


def _require_one_job(trainer: Trainer, peers: Launch) -> None:
    job = trainer.cfg.checkpoint.save_dir, trainer.cfg.common.seed
    joined = [(peers.rank, job)]
    if torch.distributed.is_initialized():
        joined *= torch.distributed.get_world_size()
        torch.distributed.all_gather_object(joined, joined[0])
    if len({rank for rank, _ in joined}) < peers.size:
        refuse(
            f"{peers.by} started {peers.size} ranks, but they would train apart; "
            "use fairseq-train or `vat-nmt train`, without --distributed flags"
        )
    # Tasks that were meant as separate runs would otherwise be blended into the first.
    if any(other != job for _, other in joined):
        refuse(
            f"the ranks that {peers.by} started differ in --save-dir or --seed; "
            "start separate runs separately"
        )
