"""Folders written by each released format version, from the synthetic corpus, must keep opening."""

import json
import shutil
from pathlib import Path

import pytest

from tests.records import stored
from vat_nmt_plugin import evaluate
from vat_nmt_plugin.labelling.prepare import prepare_labelled
from vat_nmt_plugin.pipeline.backtranslate import backtranslate
from vat_nmt_plugin.pipeline.label import Predictor
from vat_nmt_plugin.pipeline.prepare import prepare
from vat_nmt_plugin.pipeline.study import StudyRunner
from vat_nmt_plugin.pipeline.train import train
from vat_nmt_plugin.pipeline.translate import Translator
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.storage.manifests import FORMAT_VERSION
from vat_nmt_plugin.storage.run_folder import RunFolder
from vat_nmt_plugin.text.subword_folder import load_subwords
from vat_nmt_plugin.training.planning import Request, plan_run
from vat_nmt_plugin.training.study_plan import read_study

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=sorted(path.name for path in STORED.iterdir()))
def expected(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / request.param, tmp_path / "stored"))
    return json.loads(Path("expected.json").read_bytes())


def test_every_version_has_a_fixture():
    assert {path.name for path in STORED.iterdir()} == {f"v{n + 1}" for n in range(FORMAT_VERSION)}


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
    recipe = RunFolder(Path("run")).manifest.recipe
    run = RunFolder(shutil.copytree(Path("run"), Path(f"out/data/{recipe}/seed-1")))
    Path("study.yaml").write_text(f"{{data: data, recipes: [baseline, {recipe}], seeds: [1, 2]}}")
    runner = StudyRunner(read_study("study.yaml"), Path("out"))
    for variant in runner.study.variants:
        request = Request(variant.recipe, "tiny", precedent=runner.precedent("data", variant))
        plan = plan_run(DataFolder(Path("data")), RunFolder(Path("new")), request)
        for name in ("optimizer", "lr", "weight-decay", "batch-size"):
            assert plan.flags.get(name) == run.manifest.flags.get(name)
        assert plan.shares_batches == run.manifest.shares_batches
        assert ("vat-weight" in plan.flags) == (variant.recipe == "baseline")


@pytest.mark.slow
def test_a_run_can_be_extended_and_data_back_translated(expected):
    flags = [*expected["flags"], "--max-update", "152"]
    manifest = stored(train(Path("data"), Path("run"), size="tiny", extra=flags))
    assert manifest["selection"]["updates"] == 152
    assert stored(train(Path("data"), Path("run"))) == manifest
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
    options = {"development": True, "noise": "none", "beam": 1, "resamples": 20, "keep_seen": True}
    results = evaluate(runs, out=tmp_path / "out", data=STORED / "v3/data", **options)
    assert "v3 was trained with muon and v2 with fused_adam" in results.answers[0].details[-1]


def test_the_scores_of_an_older_run_are_kept(expected):
    selection = json.loads(Path("run/run.json").read_bytes())["selection"]
    scores = selection.get("development_bleu") or selection["scores"]
    assert RunFolder(Path("run")).manifest.selection.scores == scores
