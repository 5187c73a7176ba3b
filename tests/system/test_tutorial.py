"""The tutorial's commands, and the benchmarks that also check something."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.corpora.saving import tmx
from tests.processes import ROOT, finish, start
from vat_nmt_plugin.corpora.synthetic import sentence_pair

pytestmark = pytest.mark.slow


def follow(name, folder):
    """A page's text, and what its shell commands print."""
    page = (ROOT / "docs" / name).read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.S))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": folder, "env": os.environ | {"PATH": path}, "text": True}
    return page, subprocess.check_output(["bash", "-euo", "pipefail", "-c", script], **options)


def test_a_memory_becomes_a_report(tmp_path):
    _, out = follow("memories.md", tmp_path)
    results = json.loads((tmp_path / "report/results.json").read_bytes())
    assert results["answers"][0]["headline"] in out
    assert results["conditions"]["clean"]["lines"] == 100


def test_the_python_page_runs(tmp_path):
    rng = random.Random(1)
    (tmp_path / "memory.tmx").write_bytes(tmx([sentence_pair(rng) for _ in range(200)]))
    (program,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    out, _ = finish(start("python", "-c", program.replace("=200", "=8"), cwd=tmp_path))
    assert len(out.splitlines()) == 3 and (tmp_path / "exported/model.bin").exists()


def test_the_tutorial_prints_what_it_says(tmp_path):
    page, out = follow("tutorial.md", tmp_path)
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
