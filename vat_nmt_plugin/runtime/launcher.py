"""What `torchrun` or Slurm's `srun` has told this process about its peers."""

import os
import subprocess
from dataclasses import dataclass

from ..errors import UserError

# Set to 1, the ranks divide each update's batch among them. In stock fairseq each takes one.
SHARE_BATCHES = "VAT_NMT_SHARE_BATCHES"


@dataclass(frozen=True)
class Launch:
    by: str
    size: int
    rank: int
    local_rank: int

    def meeting_point(self, port: int) -> str:
        """The `init_method` for torch.distributed. A `port` below 1 is chosen here."""
        if self.by == "torchrun":
            return "env://"
        nodes = ["scontrol", "show", "hostnames", os.environ["SLURM_STEP_NODELIST"]]
        first = subprocess.check_output(nodes, text=True).split()[0]
        # The same on every rank, another for each job step, and below the ephemeral ports.
        step = 31 * int(os.environ["SLURM_JOB_ID"]) + int(os.environ["SLURM_STEP_ID"])
        return f"tcp://{first}:{port if port > 0 else 10_000 + step % 20_000}"


def launch() -> Launch | None:
    """None for a process on its own."""
    env = os.environ
    if {"WORLD_SIZE", "RANK", "MASTER_ADDR", "MASTER_PORT"} <= env.keys():
        numbers = env["WORLD_SIZE"], env["RANK"], env.get("LOCAL_RANK", env["RANK"])
        found = Launch("torchrun", *map(int, numbers))
    elif "SLURM_PTY_PORT" in env and os.isatty(0):  # the one shell of `srun --pty`
        return None
    elif "SLURM_STEP_NUM_TASKS" in env:  # SLURM_NTASKS is also set for the one batch script
        numbers = env["SLURM_STEP_NUM_TASKS"], env["SLURM_PROCID"], env["SLURM_LOCALID"]
        found = Launch("srun", *map(int, numbers))
    else:
        return None
    return found if found.size > 1 else None


def has_gpus_from_slurm() -> bool:
    names = ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS")  # each lists the numbers of the cards
    return any(map(os.environ.get, names)) or os.environ.get("SLURM_GPUS_ON_NODE", "0") != "0"


def is_follower() -> bool:
    """Such a rank trains, and leaves the folders to rank 0."""
    return bool((found := launch()) and found.rank)


def require_alone(command: str) -> None:
    if found := launch():
        raise UserError(
            f"{command} cannot run as {found.size} ranks of {found.by}; start it once, with "
            "--cluster slurm --slurm ntasks_per_node=N for several ranks in each run"
        )
