"""What the benchmarks share: their arguments, the machine's description and tables."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from vat_nmt_plugin.storage.files import write_json

RESULTS = Path(__file__).parent / "results"
# A child's peak memory starts from its parent's, so each command gets a small parent.
_WITH_PEAK = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=2)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def base_parser(description: str | None, name: str, work: str = "") -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="folder of corpora; see docs/development.md")
    parser.add_argument("--work", type=Path, default=Path("work") / (work or name))
    parser.add_argument("--out", type=Path, default=RESULTS / f"{name}.json")
    return parser


def command_line(command: str, *arguments: object) -> list[str]:
    """`vat-nmt`, one of fairseq's commands or a module, from this Python."""
    module = {"vat-nmt": "vat_nmt_plugin"}.get(command, command.replace("fairseq-", "fairseq_cli."))
    return [sys.executable, "-m", module, *map(str, arguments)]


def timed(*commands: Sequence[object] | str) -> dict[str, float]:
    """Wall seconds and peak memory of commands run side by side. A string goes to the shell."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        words = (["bash", "-o", "pipefail", "-c", x] if isinstance(x, str) else x for x in commands)
        processes = [
            subprocess.Popen(
                [sys.executable, "-S", "-c", _WITH_PEAK, *map(str, command)],
                stdout=subprocess.PIPE,
                stderr=log,
            )
            for command in words
        ]
        peak = sum(int(process.communicate()[0] or 0) for process in processes)
        if any(process.returncode for process in processes):
            log.seek(0)
            sys.exit(log.read()[-3000:].decode(errors="replace"))
    mebibytes = round(peak / (2**20 if sys.platform == "darwin" else 2**10))
    return {"seconds": round(time.perf_counter() - start, 2), "peak_mib": mebibytes}


def record(path: Path, name: str, result: object) -> None:
    """Keep one part's result beside the others', so that parts can be run one by one."""
    results = json.loads(path.read_bytes())["results"] if path.exists() else {}
    write_json(path, {"machine": machine(), "results": results | {name: result}})
    print(name, result, flush=True)


def machine() -> dict[str, object]:
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    processor = model[1] if model else platform.processor()
    return {"processor": processor, "cores": os.cpu_count(), "torch": version("torch")}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()
