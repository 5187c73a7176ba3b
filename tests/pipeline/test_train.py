import shutil

import pytest
import torch
from filelock import FileLock

from tests.processes import LEARNING_FLAGS, records
from tests.records import stored
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.pipeline.demo import prepare_synthetic
from vat_nmt_plugin.pipeline.train import train
from vat_nmt_plugin.storage.checkpoints import read_checkpoint
from vat_nmt_plugin.storage.run_folder import RunFolder
from vat_nmt_plugin.training import selection
from vat_nmt_plugin.training.schedule import pinned_shares


@pytest.fixture
def copy(run, tmp_path):
    return RunFolder(shutil.copytree(run.path, tmp_path / "copy"))


def again(data, run, *extra, recipe="vat"):
    extra = [*LEARNING_FLAGS, *extra]
    return stored(train(data.path, run.path, recipe=recipe, size="tiny", extra=extra))


def test_a_finished_run_is_left_alone(data, run, copy):
    assert again(data, copy) == stored(run)
    assert again(data, copy, "--max-update", "500")["selection"]["updates"] == 800
    assert copy.log.read_bytes() == run.log.read_bytes()


def test_a_longer_run_resumes_keeps_its_start_and_saves_its_last_epoch(data, copy):
    assert (
        again(data, copy, "--max-update", "2000", "--max-epoch", "13")["selection"]["updates"]
        == 13 * 64
    )
    log = records(copy.log.read_text(), "train_inner")
    perturbed = {int(record["num_updates"]): "vat_loss" in record for record in log}
    assert list(perturbed.items()) == [(update, update > 400) for update in range(20, 821, 20)]


def test_a_run_that_may_end_early_perturbs_from_the_start():
    flags = {"perturb-start": ["0.5"], "max-update": ["3000"]}
    assert pinned_shares(flags) == {"perturb-start": ["1500"]}
    assert pinned_shares(flags | {"patience": ["3"]}) == {"perturb-start": ["0"]}
    assert pinned_shares(flags | {"patience": ["3"], "perturb-start": ["9"]}) == {}


def test_a_run_is_never_resumed_as_something_else(data, run, copy, tmp_path):
    with pytest.raises(UserError, match="started with --seed 1 but now has --seed 2"):
        again(data, copy, "--seed", "2")
    with pytest.raises(UserError, match=r"started with no --advt-weight"):
        again(data, copy, recipe="vat-advt")
    with pytest.raises(UserError, match="other data"):
        again(prepare_synthetic(tmp_path, pairs=50, held_out=2), copy)
    with pytest.raises(UserError, match="--save-dir cannot be changed"):
        again(data, copy, "--save-dir", "elsewhere")
    with FileLock(copy.path / ".lock"), pytest.raises(UserError, match="another command"):
        again(data, copy)
    assert stored(copy) == stored(run)


def test_a_folder_of_other_files_is_refused(data, tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(UserError, match="not empty"):
        again(data, RunFolder(tmp_path))


@pytest.mark.parametrize("average_wins", [False, True])
def test_the_average_is_kept_when_the_development_set_prefers_it(
    data, copy, average_wins, monkeypatch
):
    (copy.checkpoints / "checkpoint_best.pt").unlink()
    scores = iter([50, 51 if average_wins else 49])
    monkeypatch.setattr(selection, "corpus_score", lambda *_: next(scores))
    chosen = selection.select_model(copy, data, "clean", "bleu").chosen
    assert chosen == ("average" if average_wins else "last")
    paths = (
        list(copy.checkpoints.glob("checkpoint_*_*.pt")) if average_wins else [copy.last_checkpoint]
    )
    assert len(paths) == (4 if average_wins else 1)
    states = [read_checkpoint(path)["model"] for path in paths]
    for name, weight in read_checkpoint(copy.model)["model"].items():
        torch.testing.assert_close(weight, torch.stack([state[name] for state in states]).mean(0))


def test_noisy_development_text_can_turn_the_choice(data, copy, monkeypatch):
    (copy.checkpoints / "checkpoint_best.pt").unlink()
    scores = iter([50, 40, 49, 45])  # clean and noisy: of the last, then of the average
    monkeypatch.setattr(selection, "corpus_score", lambda *_: next(scores))
    train(data.path, copy.path, extra=LEARNING_FLAGS, choose_on="both", metric="bleu")
    found = stored(copy)["selection"]
    assert found["chosen"] == "average"
    assert found["noisy_scores"] == {"last": 40, "average": 45}
    assert again(data, copy)["selection"] == found
