"""Whatever goes wrong, there is one clear message, and the run goes on as if nothing had."""

import os
import resource
import shutil
from pathlib import Path

import pytest
import torch
from fairseq import checkpoint_utils

from tests.processes import TOY_FLAGS, finish, records, start, weights
from tests.records import stored
from tests.slurm import wait_until
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.pipeline.prepare import prepare
from vat_nmt_plugin.pipeline.train import train
from vat_nmt_plugin.pipeline.translate import Translator
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.storage.files import scratch_beside
from vat_nmt_plugin.storage.run_folder import RunFolder

# Two and a half epochs of the default recipe, the first in both directions.
FLAGS = [*TOY_FLAGS, "--max-update", "20", "--save-interval-updates", "3", "--bidirectional", "8"]
FLAGS += ["--batch-size", "256", "--max-tokens", "100000"]


def start_train(data, out, *flags, **options):
    return start("vat-nmt", "train", data.path, "--out", out, *FLAGS, *flags, **options)


def message(process):
    (line,) = (x for x in finish(process, status=1)[1].splitlines() if "error" in x.lower())
    return line


@pytest.fixture(scope="module")
def whole(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("whole") / "run"
    finish(start_train(data, out))
    return RunFolder(out)


@pytest.fixture
def unfinished(whole, tmp_path):
    """As after a kill just after the last checkpoint was written."""
    run = RunFolder(shutil.copytree(whole.path, tmp_path / "run"))
    manifest = stored(run)
    del manifest["trained"], manifest["selection"]
    run.write_manifest(manifest)
    run.model.unlink()
    return run


def assert_same(run, whole):
    assert torch.equal(weights(run.checkpoints), weights(whole.checkpoints))
    assert stored(run)["selection"] == stored(whole)["selection"]
    assert not list(run.path.rglob("*.partial"))


@pytest.mark.slow
def test_killed_while_saving_and_then_out_of_disk(data, whole, tmp_path):
    run = RunFolder(tmp_path / "run")
    process = start_train(data, run.path, "--num-workers", "1")
    wait_until(lambda: any(run.checkpoints.glob("*checkpoint_1_6.pt*")))
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    process.kill()
    finish(process, status=-9)
    for child in children:  # it must not train on alone
        status = Path(f"/proc/{child}/status")
        wait_until(lambda: not status.exists() or "zombie" in status.read_text(), 5)  # noqa: B023
    kept = run.last_checkpoint.read_bytes()

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(kept) // 2,) * 2)

    refusal = message(start_train(data, run.path, preexec_fn=fill_the_disk))
    assert ".pt: File too large" in refusal and run.last_checkpoint.read_bytes() == kept
    finish(start_train(data, run.path, "--num-workers", "2"))
    assert_same(run, whole)


def test_killed_after_the_last_update(data, whole, unfinished):
    train(data.path, unfinished.path, extra=FLAGS)
    assert_same(unfinished, whole)


def test_killed_before_the_first_file_was_whole(tmp_path):
    (tmp_path / ".run.json.0123abcd.partial").write_text("{")
    RunFolder(tmp_path).require_free()
    (tmp_path / "notes.txt").touch()
    with pytest.raises(UserError, match="not empty"):
        RunFolder(tmp_path).require_free()


@pytest.mark.slow
def test_a_truncated_checkpoint_names_the_way_on(data, whole, unfinished):
    os.truncate(unfinished.last_checkpoint, 5000)
    with pytest.raises(UserError, match=r"last\.pt: .* cut short or damaged; delete it to go on"):
        train(data.path, unfinished.path, extra=FLAGS)
    unfinished.last_checkpoint.unlink()
    finish(start_train(data, unfinished.path))
    assert_same(unfinished, whole)
    updates = [x["num_updates"] for x in records(unfinished.log.read_text(), "train_inner")]
    assert updates[-3:] == ["20", "19", "20"]


@pytest.mark.slow
def test_patience_is_counted_across_a_break(data, tmp_path):
    flags = [*TOY_FLAGS, "--lr", "0", "--patience", "3", "--save-interval-updates", "1"]
    train(data.path, tmp_path / "run", extra=[*flags, "--max-update", "3"])
    for longer in ("50", "60"):
        manifest = stored(
            train(data.path, tmp_path / "run", extra=[*flags, "--max-update", longer])
        )
        assert manifest["selection"]["updates"] == 4


def test_a_loss_that_turns_nan(data, tmp_path):
    flags = ("--lr", "1e30", "--save-interval-updates", "1", "--warmup-updates", "1")
    refusal = message(start_train(data, tmp_path / "run", *flags))
    assert "training diverged in update" in refusal and "lower --lr" in refusal
    assert weights(tmp_path / "run/checkpoints").isfinite().all()


def test_weights_that_are_not_numbers_replace_no_checkpoint(tmp_path):
    (last := tmp_path / "checkpoint_last.pt").write_text("sound")
    with pytest.raises(SystemExit, match="NaN"):
        checkpoint_utils.torch_persistent_save(
            {"model": {"weight": torch.tensor(torch.nan)}}, str(last)
        )
    assert last.read_text() == "sound"


@pytest.mark.parametrize(
    ("file", "cause"), [("train.de-en.de.bin", "other data"), ("dict.de.txt", "another vocabulary")]
)
def test_prepared_files_that_changed_under_a_run(file, cause, data, unfinished, tmp_path):
    changed = DataFolder(shutil.copytree(data.path, tmp_path / "data"))
    (changed.bin / file).write_bytes((changed.bin / file).read_bytes()[::-1])
    with pytest.raises(UserError, match=f"trained on {cause}: the prepared files have changed"):
        train(changed.path, unfinished.path, extra=FLAGS)


def test_a_run_whose_own_vocabulary_changed(whole, tmp_path):
    run = RunFolder(shutil.copytree(whole.path, tmp_path / "run"))
    lines = run.dictionary("en").read_text().splitlines()
    run.dictionary("en").write_text("\r\n".join(lines))
    Translator(run.path, engine="fairseq")
    run.dictionary("en").write_text("\n".join(reversed(lines)))
    with pytest.raises(UserError, match="not those it was trained with"):
        Translator(run.path)


def test_two_prepares_for_one_folder_and_what_a_killed_one_left(data, tmp_path):
    texts = {split: str(data.path / "text" / split) for split in ("train", "valid")}
    options = {"src": "de", "tgt": "en", "out": tmp_path / "data", **texts}
    with scratch_beside(options["out"]), pytest.raises(UserError, match="data: another command"):
        prepare(**options)
    (tmp_path / ".data.0123abcd.partial/text").mkdir(parents=True)
    (tmp_path / ".data.x.0123abcd.partial").mkdir()  # of another output
    prepare(**options)
    assert {path.name for path in tmp_path.iterdir()} == {"data", ".data.x.0123abcd.partial"}


class Hostile:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return os.mkdir, (str(self.marker),)


def test_fairseq_itself_runs_no_checkpoint_code(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # the usual advice for fairseq
    torch.save({"model": Hostile(tmp_path / "ran")}, tmp_path / "hostile.pt")
    with pytest.raises(SystemExit, match=r"hostile\.pt: not loaded"):
        checkpoint_utils.load_checkpoint_to_cpu(str(tmp_path / "hostile.pt"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_tensorboard_gets_the_added_terms(data, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    train(data.path, tmp_path / "run", extra=[*TOY_FLAGS, "--tensorboard-logdir", str(tmp_path)])
    events = EventAccumulator(str(tmp_path / "train_inner")).Reload()
    assert [event.step for event in events.Scalars("vat_loss")] == [3, 4]
    assert all(0 < event.value <= 1 for event in events.Scalars("noised"))
