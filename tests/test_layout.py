"""Imports point one way, and translation stands without labelling."""

import ast
import graphlib
import shutil
from importlib.util import resolve_name

import pytest

from tests.processes import ROOT, TOY_FLAGS, finish, start

PACKAGE = ROOT / "vat_nmt_plugin"
# Each room may import from its own line, and from those below.
LEVELS = [
    *(["__init__", "__main__", "api"], ["cli"], ["pipeline"], ["training"], ["decoding"]),
    *(["evaluation"], ["labelling"], ["tasks", "criterions", "models", "compat"], ["corpora"]),
    *(["storage"], ["runtime"], ["objectives"], ["text"], ["errors", "choices"]),
]
LEVEL_OF = {room: level for level, rooms in enumerate(LEVELS) for room in rooms}


def imports():
    """For each module, those that it imports anywhere in its text."""
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts): file
        for file in PACKAGE.rglob("*.py")
    }
    graph = {name: set() for name in files}
    for name, file in files.items():
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                named = {base, *(f"{base}.{alias.name}" for alias in node.names)}
                graph[name] |= {x for x in named if x in files or x.startswith("fairseq")}
            elif isinstance(node, ast.Import):
                graph[name] |= {x.name for x in node.names if x.name.startswith("fairseq")}
    return graph


def test_imports_point_down_and_form_no_circle():
    graph = imports()
    for name, others in graph.items():
        room = name.split(".")[1]
        for other in others:
            if other.startswith("fairseq"):
                assert room not in ("text", "objectives", "storage", "runtime"), name
            else:
                assert LEVEL_OF[other.split(".")[1]] >= LEVEL_OF[room], f"{name} imports {other}"
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.slow
def test_translation_works_with_labelling_deleted(data, tmp_path):
    ignored = shutil.ignore_patterns("labelling", "__pycache__")
    for folder in ("vat_nmt_plugin", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=ignored)
    program = (
        "import sys; sys.meta_path = [x for x in sys.meta_path if 'editable' not in repr(x)]\n"
        "from vat_nmt_plugin.cli.main import main\n"
        f"assert not main(['train', {str(data.path)!r}, '--out', 'run', *{TOY_FLAGS!r}])\n"
        "assert not main(['evaluate', 'run', '--out', 'report', '--noise', 'none'])\n"
        "assert not [name for name in sys.modules if 'labelling' in name]"
    )
    finish(start("python", "-c", program, cwd=tmp_path))
    assert (tmp_path / "report/report.html").exists()
