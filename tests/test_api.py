import pytest

import vat_nmt_plugin as vat
from tests.processes import finish, start


def test_importing_it_loads_no_torch():
    program = (
        "import sys, vat_nmt_plugin as vat\n"
        "assert not [name for name in sys.modules if name.startswith('vat_nmt_plugin.')]\n"
        "vat.prepare, vat.train, vat.evaluate, vat.export, vat.Translator, vat.Noise\n"
        "assert 'torch' not in sys.modules"
    )
    finish(start("python", "-c", program))


def test_it_leaves_the_callers_logging_alone(run):
    program = (
        "import logging, vat_nmt_plugin as vat\n"
        f"vat.Translator({str(run.path)!r}, engine='fairseq')\n"
        "assert not logging.root.handlers and logging.root.level == logging.WARNING"
    )
    finish(start("python", "-c", program))


def test_keywords_are_flags_and_results_are_objects(data, run, tmp_path):
    shape = {"encoder_layers": 1, "decoder_layers": 1, "adam_betas": (0.9, 0.99), "cpu": True}
    toy = vat.train(data, out=str(tmp_path / "toy"), recipe="baseline", max_update=2, **shape)
    assert toy.manifest.selection.updates == 2 and toy.manifest.selection.metric == "chrf"
    assert toy.manifest.flags["adam-betas"] == ["0.9,0.99"] and toy.manifest.flags["cpu"] == []

    flags = {"noise": "typo:0.1", "beam": 1, "lowercase": False, "resamples": 50}
    results = vat.evaluate([toy, run], out=tmp_path / "report", **flags)
    assert list(results.conditions) == ["clean", "typo-0.1"]
    assert results.score("run") > 50 > results.score("toy", "typo-0.1", "chrf++")
    assert (vat.export(run, tmp_path / "out", to="ctranslate2") / "translate.py").exists()


def test_one_string_gives_one_string(data, run):
    source, _ = next(data.rows("test"))
    translator = vat.Translator(run)
    assert [translator.translate(source)] == translator.translate([source])


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda out: vat.prepare(src="de", tgt="en", train="none.tmx", out=out), "no such file"),
        (lambda out: vat.prepare(src="de", tgt="en", trian="x", out=out), "--trian"),
        (lambda out: vat.prepare(src="de", tgt="en", train="x", vocab_size=0, out=out), "above 0"),
        (lambda out: vat.prepare(task="tag", train="none.conll", out=out), "No such file"),
        (lambda out: vat.train("none", out), "made by `vat-nmt prepare`"),
        (lambda out: vat.evaluate("none", out=out), "no such file"),
        (lambda out: vat.export("none", out, to="onnx"), "invalid choice"),
        (lambda out: vat.Translator(out), "made by `vat-nmt train`"),
        (lambda out: vat.Noise("tpyo"), "unknown noise"),
    ],
)
def test_every_fault_is_one_type_of_error(tmp_path, call, message):
    with pytest.raises(vat.UserError, match=message):
        call(tmp_path / "out")
