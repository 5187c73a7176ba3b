"""What the benchmarks share: their arguments, the machine's description and tables."""

import argparse
import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

RESULTS = Path(__file__).parent / "results"


def base_parser(description: str | None, name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="folder of corpora; see docs/development.md")
    parser.add_argument("--work", type=Path, default=Path("work") / name)
    parser.add_argument("--out", type=Path, default=RESULTS / f"{name}.json")
    return parser


def machine() -> dict[str, object]:
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    processor = model[1] if model else platform.processor()
    return {"processor": processor, "cores": os.cpu_count(), "torch": version("torch")}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()
