"""Independent jobs: one after another in this process, or through submitit, here or on Slurm."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UserError, describe, require_choice, require_count
from .launcher import is_follower
from .machine import cores, visible_gpus

if TYPE_CHECKING:
    from submitit import Job

logger = logging.getLogger(__name__)

CLUSTERS = ("local", "slurm")
_SLURM_DEFAULTS = {"time": 24 * 60, "job_name": "vat-nmt", "max_num_timeout": 100}
_LISTS = ("setup", "teardown", "srun_args")
_NO_TIME_LIMIT = 10**6  # minutes; submitit's local default is 2

Call = Callable[[], object]
Outcome = tuple[str, str | None]  # a job's name, and why it failed


@dataclass(frozen=True)
class _Job:
    call: Call
    lock: Path
    environment: Mapping[str, str] = field(default_factory=dict)

    def __call__(self) -> str | None:
        from filelock import FileLock

        os.environ.update(self.environment)
        # A job outlives a killed command. Its second copy waits, and then finds the work done.
        holder, job = self.lock.with_suffix(".holder"), os.environ.get("SLURM_JOB_ID", "")
        if is_follower():
            while not (holder.exists() and holder.read_text() == job):
                time.sleep(1)
            return _attempt(self.call)
        with FileLock(self.lock):
            holder.write_text(job)
            return _attempt(self.call)

    def checkpoint(self) -> object:
        """Called at Slurm's time limit or on preemption. The same job resumes by itself."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _attempt(call: Call) -> str | None:
    try:
        call()
    except Exception as error:  # whatever stops one job, the others are worth having
        return describe(error)
    return None


@dataclass(frozen=True)
class Cluster:
    cluster: str = "local"
    jobs: int | None = None  # at a time; None: one here, and all on Slurm
    slurm: Mapping[str, object] = field(default_factory=dict)  # submitit's Slurm parameters

    def __post_init__(self) -> None:
        require_choice("cluster", self.cluster, CLUSTERS)
        require_count("jobs", 1 if self.jobs is None else self.jobs)
        if self.slurm and self.cluster != "slurm":
            raise UserError("--slurm needs --cluster slurm")
        require_count("--slurm time, in minutes,", self.slurm.get("time", 1))

    @property
    def in_this_process(self) -> bool:
        return self.cluster == "local" and (self.jobs or 1) == 1

    def run(self, calls: Mapping[str, Call], folder: Path) -> Iterator[Outcome]:
        """Yield each outcome as it is known. The jobs' logs go to `folder`."""
        if self.in_this_process:
            yield from ((name, _attempt(call)) for name, call in calls.items())
            return
        folder.mkdir(parents=True, exist_ok=True)
        waiting = {
            name: _Job(call, folder.resolve() / f"{name.replace(os.sep, '.')}.lock")
            for name, call in calls.items()
        }
        running: dict[str, Job] = {}
        submit = self._submit_locally if self.cluster == "local" else self._submit_to_slurm
        try:
            while waiting or running:
                submit(waiting, running, folder)
                for name in [name for name, job in running.items() if job.done()]:
                    yield name, _outcome(running.pop(name))
                time.sleep(0.2 if self.cluster == "local" else 2)
        finally:
            for job in running.values():
                job.cancel(check=False)

    def run_all(self, calls: Mapping[str, Call], folder: Path) -> None:
        """Raise the first failure, once the other jobs are done."""
        if failures := [failure for _, failure in self.run(calls, folder) if failure]:
            raise UserError(failures[0])

    def _submit_locally(
        self, waiting: dict[str, _Job], running: dict[str, "Job"], to: Path
    ) -> None:
        from submitit import LocalExecutor

        slots = self.jobs or 1
        free = {*range(slots)} - {job.slot for job in running.values()}  # type: ignore[attr-defined]
        for slot, name in zip(sorted(free), list(waiting), strict=False):
            gpus = visible_gpus() or [""]
            environment = {
                "OMP_NUM_THREADS": str(max(cores() // slots, 1)),
                "CUDA_VISIBLE_DEVICES": gpus[slot % len(gpus)],
            }
            # submitit cancels by SIGINT, which the jobs of a background command would ignore.
            if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
                signal.signal(signal.SIGINT, lambda *_: None)
            executor, job = LocalExecutor(to), waiting.pop(name)
            executor.update_parameters(timeout_min=_NO_TIME_LIMIT)
            running[name] = executor.submit(_Job(job.call, job.lock, environment))
            running[name].slot = slot  # type: ignore[attr-defined]
            logger.info("%s: started", name)

    def _submit_to_slurm(
        self, waiting: dict[str, _Job], running: dict[str, "Job"], to: Path
    ) -> None:
        from submitit import SlurmExecutor

        if not waiting:
            return
        settings: dict[str, Any] = {"array_parallelism": self.jobs or len(waiting)}
        settings |= _SLURM_DEFAULTS | dict(self.slurm)
        settings |= {
            name: [settings[name]] for name in _LISTS if isinstance(settings.get(name), str)
        }
        try:
            executor = SlurmExecutor(to, settings.pop("max_num_timeout"))
            executor.update_parameters(**settings)
            running |= zip(waiting, executor.submit_array([*waiting.values()]), strict=True)
        except (ValueError, RuntimeError) as error:
            raise UserError(f"--cluster slurm: {' '.join(str(error).split())}") from None
        for name in waiting:
            logger.info("%s: Slurm job %s", name, running[name].job_id)
        waiting.clear()


def _outcome(job: "Job") -> str | None:
    from submitit.core.utils import UncompletedJobError

    try:
        return next(filter(None, job.results()), None)
    except UncompletedJobError:
        return f"the job was killed or cancelled (its output is in {job.paths.stderr})"
