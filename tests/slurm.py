"""A real one-node Slurm on loopback, from Debian's slurm-wlm, for as long as a test needs it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

CONFIG = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket,cred_expire=5
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=localhost Default=YES State=UP
"""


def available():
    return os.geteuid() == 0 and all(map(shutil.which, ("munged", "slurmctld", "slurmd")))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@contextmanager
def cluster():
    """Yield the value for SLURM_CONF."""
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory())
        )  # a socket's path is short
        config = folder / "slurm.conf"
        config.write_text(CONFIG.format(folder=folder, ports=(free_port(), free_port())))
        (folder / "key").write_bytes(os.urandom(64))
        env = os.environ | {"SLURM_CONF": str(config)}

        def serve(*command):
            daemon = subprocess.Popen(command, env=env)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        files = {
            "socket": "munge.socket",
            "key-file": "key",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        serve("munged", "-F", "-f", *(f"--{flag}={folder}/{name}" for flag, name in files.items()))
        wait_until((folder / "munge.socket").exists)
        serve("slurmctld", "-D")
        serve("slurmd", "-D", "-N", "localhost")
        wait_until(
            lambda: (
                b"idle\n" in subprocess.run(["sinfo", "-ho%T"], env=env, capture_output=True).stdout
            )
        )
        yield str(config)
