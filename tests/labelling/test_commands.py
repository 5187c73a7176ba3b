import json
import shutil

import pytest
import torch
import yaml

from tests.labelling.conftest import QUICK, vat_nmt
from tests.labelling.synthetic import reviews, write_table
from tests.processes import finish, start
from vat_nmt_plugin.labelling.attack_target import LabelTarget
from vat_nmt_plugin.labelling.fairseq_task import LabellingConfig, TokenClassification
from vat_nmt_plugin.labelling.stored_labeller import StoredLabeller
from vat_nmt_plugin.objectives.saliency import influence_in_reverse
from vat_nmt_plugin.pipeline.label import Predictor
from vat_nmt_plugin.storage.checkpoints import read_checkpoint
from vat_nmt_plugin.storage.configs import CONFIG_DIR, names

OPPOSITES = "great awful\nlovely boring\nsuperb dreadful\nfilm movie\nplot tale\nmusic Oslo\n"


def labelled(run, folder, content):
    (folder / "in").write_bytes(content.encode())
    vat_nmt("label", run, "--input", folder / "in", "--output", folder / "out")
    return (folder / "out").read_text().splitlines()


def test_label_answers_line_for_line_after_a_move(classifier, tagger, tmp_path):
    moved = shutil.copytree(classifier, tmp_path / "moved", ignore=lambda *_: ["held-out"])
    text = "\ufeffthe film was GREAT\r\n\r\nan\tawful plot\n"
    assert labelled(moved, tmp_path, text) == ["good", "", "bad"]
    text = " the  story New York and Anna\n\n" + "the film Oslo " * 400
    assert labelled(tagger, tmp_path, text) == [
        *("O O B-LOC I-LOC O B-PER", ""),
        " ".join(["O O B-LOC"] * 400),
    ]


def test_evaluate_reports_accuracy_or_entity_f1(classifier, tagger, tmp_path, capsys):
    flipped = [(text, "BAD" if x == "good" else "good") for text, x in reviews(30, 5)]
    domain = f"other={write_table(tmp_path / 'other.csv', flipped)}"
    vat_nmt("evaluate", f"a={classifier}", f"b={classifier}", "--domain", domain, "--out", tmp_path)
    rows = json.loads((tmp_path / "results.json").read_bytes())["systems"]["b"]["conditions"]
    assert [rows[x]["accuracy"]["score"] for x in ("clean", "upper-1", "other")] == [100, 100, 0]
    assert "BLEU" not in (tmp_path / "report.html").read_text() + capsys.readouterr().out
    vat_nmt("evaluate", tagger, "--out", tmp_path)
    assert "scores 100.0 entity F1 on clean text" in capsys.readouterr().out


@pytest.mark.parametrize("kind", ["classifier", "tagger"])
def test_attacks_beat_random_swaps(request, kind, tmp_path):
    run, _ = request.getfixturevalue(kind), (tmp_path / "list").write_text(OPPOSITES)
    options = ("--synonyms", tmp_path / "list", "--population", 4, "--generations", 3)
    vat_nmt("attack", run, "--method", "pwws", "genetic", *options, "--out", tmp_path)
    found = json.loads((tmp_path / "attack.json").read_bytes())["systems"]["run"]
    for method in ("pwws", "genetic"):
        assert found[method]["accuracy"] < found[f"{method}-random"]["accuracy"] <= 100
        assert found[method]["success"] > 10
    target = LabelTarget(Predictor(run))
    source, label = next(StoredLabeller.of_run(run).run.held_out.rows("test"))
    sources = [source, source.replace("the", "unheard-of"), source.upper()]
    alone = [target(label, [text])[0] for text in sources]
    assert target(label, sources) == pytest.approx(alone, abs=1e-4)


def test_saliency_is_the_norm_of_the_jacobian(classifier, tagger, tmp_path):
    vat_nmt("saliency", classifier, tagger, "the film was superb", "--out", tmp_path / "map.png")
    first, second = json.loads((tmp_path / "map.json").read_bytes())["maps"]
    assert first["tokens"] == ["the", "film", "was", "superb"] and first["translation"] == "good"
    assert torch.tensor(first["influence"]).gt(0).tolist() == [[True] * 4] * 4
    assert second["parts"] == [f"Head {n}" for n in (1, 2, 3, 4)]
    delta, weights = torch.zeros(2, 3, requires_grad=True), torch.randn(2, 3, 5)
    found = influence_in_reverse([torch.einsum("tw,two->o", delta, weights)], delta)
    torch.testing.assert_close(found[0], weights.abs().sum((1, 2)))


def test_mixing_up_tasks_is_explained(classifier, tagger, data, tmp_path, capsys):
    out, prepared = ("--out", tmp_path / "out"), classifier.with_name("data")
    for message, *arguments in (
        ("see `vat-nmt label`", "translate", classifier, "--input", "/dev/null"),
        ("does not translate", "export", classifier, "--to", "fairseq", *out),
        ("for translation", "backtranslate", prepared, "--mono", "/dev/null", *out),
        ("another task or other labels", "evaluate", classifier, tagger, *out),
        ("tags would not fit", "evaluate", tagger, "--noise", "word-drop", *out),
        ("pwws and genetic", "attack", classifier, "--method", "gradient-word", *out),
        ("--encoder, not --size", "train", prepared, "--size", "base", *out),
        ("--size, not --encoder", "train", data.path, "--encoder", "cnn", *out),
        ("--moses does not go with --task tag", "prepare", "--task", "tag", "--moses", *out),
        ("--src and --tgt", "prepare", "--train", "a.csv", *out),
    ):
        vat_nmt(*arguments, status=1)
        assert message in capsys.readouterr().err


def pairs(count, seed):
    rows = zip(reviews(count, seed), reviews(count, seed + 100), strict=True)
    return [(first, second, label) for (first, _), (second, label) in rows]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["folder", "google/bert_uncased_L-2_H-128_A-2"])
def test_a_pretrained_encoder_learns_pairs_and_outlives_its_source(
    small_bert, tmp_path, name, capsys
):
    encoder = shutil.copytree(small_bert, tmp_path / "bert") if name == "folder" else name
    file = write_table(tmp_path / "a.csv", pairs(500, 1), ("premise", "hypothesis", "label"))
    vat_nmt("prepare", "--task", "classify", "--train", file, "--out", tmp_path / "data")
    rate = 0.01 if name == "folder" else 0.001
    flags = ("--encoder", encoder, "--lr", rate, "--recipe", "vib-tc")
    vat_nmt("train", tmp_path / "data", "--out", tmp_path / "run", *flags, "--batch-size", 16)
    shutil.rmtree(tmp_path / "bert", ignore_errors=True)
    unseen = pairs(100, 2)
    lines = [f"{first}\t{second}" for first, second, _ in unseen]
    found = Predictor(tmp_path / "run").label(lines)
    # Only the second text tells the label, so the first one alone would get half of them.
    assert sum(ours == row[2] for ours, row in zip(found, unseen, strict=True)) >= 85
    vat_nmt("saliency", tmp_path / "run", lines[0], "--out", tmp_path / "map.svg")
    (tmp_path / "in").write_text(f"{lines[0]}\nno pair\n")
    vat_nmt("label", tmp_path / "run", "--input", tmp_path / "in", status=1)
    assert "in:2: expected a pair" in capsys.readouterr().err


@pytest.mark.slow
def test_a_resumed_run_equals_an_unbroken_one(classifier, tmp_path):
    for epochs in ("2", "3"):
        vat_nmt(
            "train", classifier.with_name("data"), "--out", tmp_path, *QUICK, "--max-epoch", epochs
        )
    ours, theirs = (
        read_checkpoint(run / "checkpoints/checkpoint_last.pt")["model"]
        for run in (tmp_path, classifier)
    )
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@pytest.mark.slow
def test_fairseq_train_with_its_own_criterion(tagger, tmp_path):
    flags = "--task token_classification --arch labeller --criterion cross_entropy --encoder bow "
    flags += "--optimizer adam --lr 0.01 --batch-size 16 --max-epoch 1 --user-dir vat_nmt_plugin"
    finish(start("fairseq-train", tagger.with_name("data"), *flags.split(), "--save-dir", tmp_path))
    assert read_checkpoint(tmp_path / "checkpoint_last.pt")["extra_state"]["val_loss"] < 1


def test_the_task_refuses_a_later_format(tagger, tmp_path):
    data = shutil.copytree(tagger.with_name("data"), tmp_path / "data")
    manifest = json.loads((data / "manifest.json").read_bytes())
    (data / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(SystemExit, match="format version 99"):
        TokenClassification(LabellingConfig(data=str(data)))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in names("studies") if name.startswith("label-")])
def test_each_shipped_study_runs_at_toy_size(corpora, tmp_path, name):
    from benchmarks.labelled_samples import write_samples

    write_samples(corpora, tmp_path)
    content = yaml.safe_load((CONFIG_DIR / f"studies/{name}.yaml").read_bytes())
    last, seeds = content["systems"][-1], [1, 2] if name == "label-attacks" else [1]
    last["recipes"] = last["recipes"][-1:]
    last["grid"] = {flag: values[-1:] for flag, values in last.get("grid", {}).items()}
    content |= {"systems": [last], "seeds": seeds, "data": dict([*content["data"].items()][-1:])}
    for plan in content.get("attack", {}).values():
        plan |= {"sentences": 3, "population": 2, "generations": 2}
        plan.pop("wordnet", None)
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(content))
    flags = ("--from", tmp_path, "--out", tmp_path / "out", "--max-update", 2)
    vat_nmt("study", tmp_path / "study.yaml", *flags)
    for data in content["data"]:
        assert (tmp_path / f"out/{data}/report/report.html").exists()
        for folder in content.get("attack", {}):
            found = json.loads((tmp_path / f"out/{data}/attack-{folder}/attack.json").read_bytes())
            (system,) = found["systems"].values()
            accuracies = [run["clean_accuracy"] for run in system.get("seeds", [system])]
            assert system["clean_accuracy"] == pytest.approx(sum(accuracies) / len(seeds))
