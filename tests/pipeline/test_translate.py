import shutil

import pytest
import torch

from tests.pipeline.test_saliency import run_with
from vat_nmt_plugin.choices import ENGINES
from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.decoding import piece_model
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.pipeline.translate import Translator
from vat_nmt_plugin.storage.checkpoints import read_checkpoint
from vat_nmt_plugin.storage.run_folder import RunFolder
from vat_nmt_plugin.text.noise import Noise


@pytest.fixture(scope="module")
def translator(run):
    return Translator(run.path)


@pytest.fixture
def moved(run, tmp_path):
    """Only what the docs say that translation needs."""
    ignore = shutil.ignore_patterns("checkpoints", "train.log")
    return RunFolder(shutil.copytree(run.path, tmp_path / "moved", ignore=ignore))


def test_batches_equal_single_sentences_in_order(data, translator, moved):
    lines = list(read_lines(data.text("test", "de")))[:12]
    lines += ["", lines[0], " \t"]
    assert Translator(moved.path).translate(lines) == [translator.translate([x])[0] for x in lines]
    assert translator.translate(["", " "]) == ["", " "]


def test_a_very_long_line_is_translated_to_its_end(data, translator):
    sentences = list(read_lines(data.text("test", "de"))) * 5
    assert translator.translate([" ".join(sentences)]) == [
        " ".join(translator.translate(sentences))
    ]


def test_text_unlike_any_in_training_gives_one_line_each(run):
    lines = ["漢字" * 400, "مرحبا ٣", "🙂\x00\u2028<bt> </s>", "x" * 3000]
    translations = Translator(run.path, beam=1).translate(lines)
    assert [len(line.splitlines()) for line in translations] == [1] * len(lines)


class _Payload:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return open, (str(self.marker), "w")


@pytest.mark.parametrize("route", ["pickle", "list-setting", "architecture"])
def test_a_checkpoint_never_runs_its_code(moved, tmp_path, route):
    marker, checkpoint = tmp_path / "ran", read_checkpoint(moved.model)
    args, code = checkpoint["cfg"]["model"], f"[open({str(marker)!r}, 'w')]"
    if route == "pickle":
        checkpoint["extra_state"] = _Payload(marker)
    elif route == "list-setting":
        args.adaptive_softmax_cutoff = code
    else:
        args._name, args.encoder_layers = "fconv", code
    torch.save(checkpoint, moved.model)
    with pytest.raises(UserError, match=r"model\.pt"):
        Translator(moved.path)
    assert not marker.exists()


def test_damage_is_named(moved):
    moved.model.write_bytes(moved.model.read_bytes()[:50_000])
    with pytest.raises(UserError, match=r"model\.pt: the checkpoint is cut short"):
        Translator(moved.path)
    moved.write_manifest({"format_version": 99})
    with pytest.raises(UserError, match="format version 99"):
        Translator(moved.path)


@pytest.mark.parametrize("beam", [1, 5])
def test_both_engines_translate_alike(data, run, beam):
    lines = [
        *data.lines("test", "de"),
        *Noise("typo", 0.3, seed=1).apply(data.lines("valid", "de")),
    ]
    ours, theirs = (Translator(run.path, beam=beam, engine=x).translate(lines) for x in ENGINES[1:])
    assert sum(a != b for a, b in zip(ours, theirs, strict=True)) <= 1  # a near tie


@pytest.mark.parametrize("engine", ENGINES[1:])
def test_the_first_limit_cuts_nothing_but_loops(data, run, monkeypatch, engine):
    translator, lines = Translator(run.path, engine=engine), data.lines("test", "de")
    monkeypatch.setattr(piece_model, "usual_output", piece_model.longest_output)
    whole = translator.translate(lines)
    monkeypatch.setattr(piece_model, "usual_output", lambda pieces: pieces // 2 + 3)
    assert translator.translate(lines) == whole


def test_a_model_that_does_not_convert_still_translates(run, tmp_path):
    folder = run_with("vib", run, tmp_path / "run")
    assert Translator(folder, beam=1).translate(["Der Hund."])[0]
    with pytest.raises(UserError, match="does not fold into stock weights; use --engine fairseq"):
        Translator(folder, engine="ctranslate2")
