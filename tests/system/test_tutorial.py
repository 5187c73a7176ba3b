"""The tutorial's commands, and the benchmarks that also check something."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes import ROOT, finish, start

pytestmark = pytest.mark.slow


def test_the_tutorial_prints_what_it_says(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.S))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    out = subprocess.check_output(["bash", "-euo", "pipefail", "-c", script], **options)
    assert f"prints `{out.splitlines()[-1]}`" in page
    systems = json.loads((tmp_path / "report/results.json").read_bytes())["systems"]
    typos = {
        name: found["conditions"]["typo-0.1"]["bleu"]["score"] for name, found in systems.items()
    }
    assert typos["robust"] > typos["baseline"] + 3


def test_the_gpu_check_runs_on_a_cpu(tmp_path):
    flags = "--device cpu --sizes tiny --max-tokens 256 --updates 1 --out"
    finish(start("python", "-m", "benchmarks.gpu", *flags.split(), tmp_path / "gpu.json"))
    found = json.loads((tmp_path / "gpu.json").read_bytes())
    assert not found["failed"] and len(found["results"]["tiny"]) == 5


def test_a_kill_of_each_command_changes_nothing(tmp_path):
    out = finish(start("python", "-m", "benchmarks.kills", "--kills", 1, "--out", tmp_path / "k"))[
        0
    ]
    assert out.endswith("4 right results after 4 kills\n")
