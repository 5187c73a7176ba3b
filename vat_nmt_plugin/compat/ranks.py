"""Several processes that train one model. They do so together, or not at all."""

import inspect
from pathlib import Path
from typing import Any

import fairseq.distributed.utils as distributed
import torch
from fairseq.trainer import Trainer

from ..errors import refuse
from ..runtime.launcher import launch


def _broadcast_object(obj: Any, src_rank: int, group: Any, dist_device: torch.device) -> Any:
    holder = [obj]
    torch.distributed.broadcast_object_list(holder, src=src_rank, group=group, device=dist_device)
    return holder[0]


# On resuming, rank 0 loads the checkpoint safely and sends it to its peers. fairseq decodes that
# message with torch.load, which now rejects its configuration objects.
distributed._broadcast_object_slow = _broadcast_object

_stock_call_main = distributed.call_main


def _call_main(cfg: Any, main: Any, **options: Any) -> None:
    ranks, peers = cfg.distributed_training, launch()
    gpus = 0 if cfg.common.cpu else torch.cuda.device_count()
    trains = Path(inspect.getfile(main)).stem == "train"
    # With a port and several GPUs, fairseq's own way for Slurm applies: it may spawn more ranks.
    own_way = gpus and ranks.distributed_port > 0 and ranks.distributed_world_size > 1
    if peers and trains and ranks.distributed_init_method is None and not own_way:
        ranks.distributed_init_method = peers.meeting_point(ranks.distributed_port)
        ranks.distributed_world_size, ranks.distributed_rank = peers.size, peers.rank
        ranks.distributed_no_spawn, ranks.device_id = True, peers.local_rank % max(gpus, 1)
        if not gpus:
            ranks.distributed_backend = "gloo"
            if str(ranks.ddp_backend) in ("pytorch_ddp", "c10d"):  # fairseq gives these a GPU
                ranks.ddp_backend = "legacy_ddp"
    _stock_call_main(cfg, main, **options)
    if torch.distributed.is_initialized():  # fairseq leaves its threads to run into Python's exit
        torch.distributed.destroy_process_group()


# fairseq counts the GPUs that it sees. With one or none, each rank would believe itself alone.
distributed.call_main = _call_main

_stock_init = Trainer.__init__


def _init(trainer: Trainer, *args: Any, **options: Any) -> None:
    _stock_init(trainer, *args, **options)
    if not (peers := launch()):
        return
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


Trainer.__init__ = _init
