"""Folders written by each released format version, from the synthetic corpus, must keep opening."""

import json
import shutil
from pathlib import Path

import pytest

from tests.records import stored
from vat_nmt_plugin.decoding.stored_model import StoredModel
from vat_nmt_plugin.evaluation.systems import System
from vat_nmt_plugin.labelling.prepare import prepare_labelled
from vat_nmt_plugin.pipeline.backtranslate import backtranslate
from vat_nmt_plugin.pipeline.evaluate import evaluate
from vat_nmt_plugin.pipeline.label import Predictor
from vat_nmt_plugin.pipeline.prepare import prepare
from vat_nmt_plugin.pipeline.study import StudyRunner
from vat_nmt_plugin.pipeline.train import train
from vat_nmt_plugin.pipeline.translate import Translator
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.storage.run_folder import RunFolder
from vat_nmt_plugin.text.subword_folder import load_subwords
from vat_nmt_plugin.training.recipes import resolve_flags
from vat_nmt_plugin.training.study_plan import read_study

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=sorted(path.name for path in STORED.iterdir()))
def expected(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / request.param, tmp_path / "stored"))
    return json.loads(Path("expected.json").read_bytes())


def test_every_version_has_a_fixture():
    newest = max(DataFolder.FORMAT_VERSION, RunFolder.FORMAT_VERSION)
    assert {path.name for path in STORED.iterdir()} == {f"v{n + 1}" for n in range(newest)}


@pytest.mark.parametrize("engine", ["ctranslate2", "fairseq"])
def test_a_run_translates_as_it_did(expected, engine):
    sources = DataFolder(Path("data")).lines("valid", "de")
    translations = Translator("run", beam=1, engine=engine, as_is=True).translate(sources)
    # This model is too small not to loop, and where a loop is cut is no part of the format.
    assert [line[:40] for line in translations] == [line[:40] for line in expected["translations"]]


def test_subword_nmt_encodes_and_decodes_as_it_did(expected):
    model = load_subwords(Path("data-subword-nmt/subwords"))
    assert model.encode(expected["line"], "en") == expected["pieces"]
    assert model.decode(expected["pieces"], "en") == expected["decoded"]


def test_the_commands_that_made_them_still_find_them_finished(expected):
    before = stored(DataFolder(Path("data"))), Path("run/model.pt").read_bytes()
    corpus = {split: f"corpus/synthetic.{split}" for split in ("train", "valid")}
    manifest = stored(prepare(src="de", tgt="en", out=Path("data"), vocab_size=420, **corpus))
    train(Path("data"), Path("run"), size="tiny", extra=expected["flags"])
    assert (manifest, Path("run/model.pt").read_bytes()) == before


def test_new_runs_of_a_study_get_the_optimiser_of_its_older_ones(expected):
    run = RunFolder(shutil.copytree(Path("run"), Path("out/data/vat/seed-1")))
    Path("study.yaml").write_text("{data: data, recipes: [baseline, vat], seeds: [1, 2]}")
    lines = StudyRunner(read_study("study.yaml"), Path("out")).describe()
    sizes = {line.partition("--size ")[2].split()[0] for line in lines}
    optimisers = {resolve_flags("vat", size, [])["optimizer"][0] for size in sizes}
    assert optimisers == {*stored(run)["flags"]["optimizer"]}


@pytest.mark.slow
def test_a_run_can_be_extended_and_data_back_translated(expected):
    flags = [*expected["flags"], "--max-update", "152"]
    manifest = stored(train(Path("data"), Path("run"), size="tiny", extra=flags))
    assert manifest["selection"]["updates"] == 152
    assert train(Path("data"), Path("run"), size="tiny", extra=flags) == manifest
    Path("mono").write_text("The old dog sees the cat.\n" + "The small mouse sees the dogs.\n")
    mixed = stored(backtranslate(Path("data"), [Path("mono")], Path("mixed"), reverse_flags=flags))
    assert mixed["synthetic"]["real_pairs"] == 96


@pytest.mark.parametrize("folder", sorted(STORED.glob("*/tagger")), ids=lambda x: x.parent.name)
def test_a_tagger_labels_as_it_did_and_its_run_is_found_finished(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "stored"))
    expected, before = (
        json.loads(Path("expected.json").read_bytes()),
        Path("run/model.pt").read_bytes(),
    )
    prepare_labelled(task="tag", train=["train.conll"], out=Path("data"))
    train(Path("data"), Path("run"), extra=expected["flags"])
    assert Path("run/model.pt").read_bytes() == before
    assert (
        Predictor("run").label(DataFolder(Path("data")).lines("valid", "en")) == expected["labels"]
    )


def test_a_report_says_when_two_runs_had_different_optimisers(tmp_path):
    runs = [shutil.copytree(STORED / f"{x}/run", tmp_path / x) for x in ("v2", "v3")]
    systems = [System(run.name, [StoredModel.of_run(run)]) for run in runs]
    options = {"development": True, "noise": ["none"], "beam": 1, "resamples": 20}
    results = evaluate(systems, "de", "en", tmp_path / "out", data=STORED / "v3/data", **options)
    assert "v3 was trained with muon and v2 with fused_adam" in results["answers"][0]["details"][-1]
