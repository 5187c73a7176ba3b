"""Exported models, in processes that cannot import the plugin."""

import re
import shutil

import pytest

from tests.processes import TOY_FLAGS, finish, start
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.pipeline.export import export
from vat_nmt_plugin.pipeline.train import train
from vat_nmt_plugin.pipeline.translate import Translator

WITHOUT_PLUGIN = """
import runpy, sys
sys.modules["vat_nmt_plugin"] = None
del sys.argv[0]
sys.path.insert(0, ".")
run = runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module
run(sys.argv[0], run_name="__main__")
"""


def stock(folder, *command, stdin=""):
    return finish(start("python", "-c", WITHOUT_PLUGIN, *command, cwd=folder), stdin.encode())[0]


@pytest.mark.parametrize(
    ("to", "quantization"),
    [("ctranslate2", "float32"), ("ctranslate2", "int8"), ("fairseq", "float32")],
)
def test_the_export_translates_like_the_run(to, quantization, data, run, tmp_path):
    export(run.path, tmp_path / "first", to=to, quantization=quantization)
    moved = shutil.move(tmp_path / "first", tmp_path / "moved")
    lines = [*data.lines("test", "de"), ""]
    outputs = stock(moved, "translate.py", stdin="\r\n".join(lines) + "\r\n").split("\n")[:-1]
    expected = Translator(run.path).translate(lines)
    differences = sum(a != b for a, b in zip(outputs, expected, strict=True))
    assert differences <= (2 if quantization == "int8" else 0)


def test_stock_fairseq_generate_reads_it_and_it_names_no_path(data, run, tmp_path):
    export(run.path, tmp_path, to="fairseq")
    out = stock(tmp_path, "fairseq_cli.generate", data.bin, "--path", "model.pt")
    assert float(re.search(r"BLEU4 = ([\d.]+)", out)[1]) > 80
    assert str(data.path.parent.parent).encode() not in (tmp_path / "model.pt").read_bytes()


def test_int8_is_smaller_and_nothing_is_overwritten(run, tmp_path):
    for quantization in ("float32", "int8", "int8"):
        export(run.path, tmp_path / quantization, to="ctranslate2", quantization=quantization)
    sizes = [(tmp_path / name / "model.bin").stat().st_size for name in ("float32", "int8")]
    assert sizes[1] < 0.7 * sizes[0]
    with pytest.raises(UserError, match="not empty"):
        export(run.path, tmp_path / "int8", to="fairseq")
    with pytest.raises(UserError, match="needs --to ctranslate2"):
        export(run.path, tmp_path / "other", to="fairseq", quantization="int8")


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "reason"), [("vib", "from an MLP"), ("heads", "mixed anew")])
def test_a_bottleneck_is_refused_with_its_reason(recipe, reason, data, tmp_path):
    train(data.path, tmp_path / "run", recipe=recipe, extra=TOY_FLAGS)
    for to in ("fairseq", "ctranslate2"):
        with pytest.raises(UserError, match=reason):
            export(tmp_path / "run", tmp_path / "out", to=to)
    assert not (tmp_path / "out").exists()
    assert len(Translator(tmp_path / "run").translate(["Der Hund schläft."])) == 1


@pytest.mark.slow
def test_an_lstm_goes_to_fairseq_only(data, tmp_path):
    flags = "--arch lstm --encoder-embed-dim 16 --decoder-embed-dim 16 --decoder-out-embed-dim 16"
    flags += " --max-update 40 --warmup-updates 2 --save-interval-updates 40"
    train(data.path, tmp_path / "run", extra=flags.split())
    with pytest.raises(UserError, match="no LSTM"):
        export(tmp_path / "run", tmp_path / "out", to="ctranslate2")
    export(tmp_path / "run", tmp_path / "out", to="fairseq")
    line = data.lines("test", "de")[0]
    (expected,) = Translator(tmp_path / "run").translate([line])
    assert stock(tmp_path / "out", "translate.py", stdin=line)[:15].strip() == expected[:15].strip()
