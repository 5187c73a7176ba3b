"""What `evaluate` must not say, score or touch."""

import json
import shutil
from argparse import Namespace

import numpy as np
import pytest
import torch

import vat_nmt_plugin as vat
from vat_nmt_plugin.decoding.foreign_model import Foreign, foreign_model
from vat_nmt_plugin.decoding.loading import load_model
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.evaluation import outputs
from vat_nmt_plugin.pipeline.saliency import write_saliency
from vat_nmt_plugin.storage.checkpoints import read_checkpoint

QUICK = {"noise": "typo:0.3", "resamples": 200, "beam": 1}


@pytest.mark.parametrize(
    "answer",
    [
        lambda source, clean: source,
        lambda *_: "The dog sees the cat.",
        lambda x, clean: x * (not clean),
    ],
    ids=["copies", "one-sentence", "empty-when-clean"],
)
def test_a_useless_system_is_never_called_more_robust(run, tmp_path, answer):
    vat.evaluate(run, out=tmp_path / "first", **QUICK)
    shutil.copytree(tmp_path / "first/inputs", tmp_path / "useless")
    for file in (tmp_path / "useless").iterdir():
        lines = [answer(line, file.stem == "clean") for line in file.read_text().splitlines()]
        file.write_text("".join(f"{line}\n" for line in lines))
    results = vat.evaluate(run, tmp_path / "useless", out=tmp_path / "report", **QUICK)
    assert results.answers[0].headline.startswith("useless scores lower than run under noise")
    share = results.systems["useless"].overall.robust
    assert share is None or share.score < 101


def test_sentences_that_were_trained_on_are_left_out(data, run, tmp_path):
    seen = [(source.upper(), target) for source, target in list(data.rows("train"))[:7]]
    rows = [*seen, *data.rows("test")]
    (test := tmp_path / "test.tsv").write_text("".join(f"{x}\t{y}\n" for x, y in rows))
    (theirs := tmp_path / "theirs.txt").write_text("".join(f"{y}\n" for _, y in rows))
    results = vat.evaluate(run, theirs, test=test, out=tmp_path / "a", **QUICK)
    assert results.conditions["clean"].lines == len(rows) - 7
    assert results.score("theirs.txt") == pytest.approx(100)
    assert "7 of 50 lines" in results.answers[0].details[-1]
    results = vat.evaluate(run, test=test, keep_seen=True, out=tmp_path / "b", **QUICK)
    assert results.conditions["clean"].lines == len(rows)


def test_the_report_counts_content_that_the_bare_model_drops(run, tmp_path):
    def dropped(**flags):
        results = vat.evaluate(run, noise="join", beam=1, out=tmp_path, **flags)
        return results.systems["run"].conditions["join-0.8"].faults["dropped_content"].count

    assert dropped() == 0 < dropped(as_is=True)


def test_a_change_to_the_text_path_empties_the_cache(run, tmp_path, monkeypatch):
    for code in ("before", "before", "after"):
        monkeypatch.setattr(outputs, "code_fingerprint", lambda code=code: [code])
        vat.evaluate(run, noise="none", beam=1, cache=tmp_path / "cache", out=tmp_path / "out")
    assert len(list((tmp_path / "cache").iterdir())) == 2


def test_only_the_commands_own_files_are_removed_or_replaced(run, tmp_path):
    vat.evaluate(run, out=tmp_path, **QUICK)
    mine = [tmp_path / "inputs/notes.txt", tmp_path / "outputs/run/swap-0.1.txt"]
    for file in mine:
        file.write_text("mine")
    vat.evaluate(run, out=tmp_path, **QUICK | {"noise": "none"})
    assert not (tmp_path / "inputs/typo-0.3.txt").exists()
    with pytest.raises(UserError, match=r"swap-0\.1\.txt: was not written by this command"):
        vat.evaluate(run, out=tmp_path, **QUICK | {"noise": "swap"})
    mine.append(tmp_path / "map.json")
    mine[-1].write_text("mine")
    with pytest.raises(UserError, match=r"map\.json: was not written"):
        write_saliency([run.path], "Der Hund.", tmp_path / "map.png")
    assert [file.read_text() for file in mine] == ["mine"] * 3


def test_a_model_names_no_folder_of_the_machine_that_trained_it(run):
    settings = json.dumps(read_checkpoint(run.model)["cfg"], default=lambda x: vars(x))
    assert '"/' not in settings and "vat_nmt_plugin" not in settings


def bare_model(run, folder, task, added=0, pieces=()):
    checkpoint = read_checkpoint(run.model)
    checkpoint["cfg"]["task"] = Namespace(**task)
    for name, weight in checkpoint["model"].items():
        if name.endswith(("embed_tokens.weight", "output_projection.weight")):
            checkpoint["model"][name] = torch.cat([weight, weight[: added + len(pieces)]])
    torch.save(checkpoint, folder / "model.pt")
    listing = run.dictionary("de").read_text() + "".join(f"{piece} 1\n" for piece in pieces)
    (folder / "dict.txt").write_text(listing)
    foreign = Foreign("de", "en", [folder / "dict.txt"], run.subwords)
    return foreign_model(folder / "model.pt", "de", "en", foreign)


def test_a_multilingual_checkpoint_is_given_its_tags(run, tmp_path):
    task = {"_name": "translation_multi_simple_epoch", "lang_pairs": "de-en,de-fr"}
    stored = bare_model(
        run, tmp_path, task | {"encoder_langtok": "src", "decoder_langtok": True}, 3
    )
    assert (stored.source_tag, stored.target_tag) == ("__de__", "__en__")
    assert load_model(stored).decoder.dictionary.symbols[-3:] == ["__de__", "__en__", "__fr__"]

    stored = bare_model(run, tmp_path, {"_name": "translation"}, pieces=["<2fr>", "<2eng>"])
    assert (stored.source_tag, stored.target_tag) == ("<2eng>", "")
    with pytest.raises(UserError, match="no one tag for en; its tags are es, fr"):
        bare_model(run, tmp_path, {"_name": "translation"}, pieces=["<2fr>", "<2es>"])


def test_numpy_values_open_under_either_name_of_their_module(run, tmp_path):
    checkpoint = read_checkpoint(run.model) | {"extra_state": {"best": np.float64(2.5)}}
    torch.save(checkpoint, tmp_path / "x.pt", _use_new_zipfile_serialization=False)
    saved = (tmp_path / "x.pt").read_bytes().replace(b"numpy._core.", b"numpy.core.")
    for module in (b"numpy.core.", b"numpy._core."):
        (tmp_path / "x.pt").write_bytes(saved.replace(b"numpy.core.", module))
        assert read_checkpoint(tmp_path / "x.pt")["extra_state"]["best"] == 2.5
