"""Runs that go on, start from other weights, or end early."""

import shutil

import pytest

import vat_nmt_plugin as vat
from tests.processes import TOY_FLAGS, records
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.pipeline.train import train
from vat_nmt_plugin.storage import configs, tensor_files
from vat_nmt_plugin.storage.checkpoints import read_checkpoint
from vat_nmt_plugin.storage.run_folder import RunFolder
from vat_nmt_plugin.storage.yaml_files import read_yaml
from vat_nmt_plugin.training import trainable
from vat_nmt_plugin.training.planning import Request, plan_run
from vat_nmt_plugin.training.recipes import resolve_flags
from vat_nmt_plugin.training.resuming import numbered_checkpoints

EXPANDING = "k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(9))


@pytest.fixture(scope="module")
def toy(data, tmp_path_factory):
    return train(data.path, tmp_path_factory.mktemp("toy") / "run", extra=TOY_FLAGS)


def updates_logged(run):
    return [int(x["num_updates"]) for x in records(run.log.read_text(), "train_inner")]


def test_a_run_resumes_from_its_own_flags_whatever_the_defaults_become(
    data, toy, tmp_path, monkeypatch
):
    changed = shutil.copytree(configs.CONFIG_DIR, tmp_path / "configs")
    (changed / "sizes/tiny.yaml").write_text("{lr: 5, max-update: 9, arch: lstm}")
    for module in (configs, trainable):
        monkeypatch.setattr(module, "CONFIG_DIR", changed)
    for extra in ([], TOY_FLAGS):
        plan = plan_run(data, toy, Request("robust", "tiny", extra))
        assert plan.flags == toy.manifest.flags and plan.selection
    longer = plan_run(data, toy, Request(extra=["--max-update", "6"]))
    assert longer.flags == toy.manifest.flags | {"max-update": ["6"]} and not longer.trained


def test_smaller_batches_may_stand_in_only_if_updates_stay_the_same(data, toy):
    halves = ["--batch-size", "32", "--max-tokens", "2048"]
    assert plan_run(data, toy, Request(extra=[*halves, "--update-freq", "2"])).shares_batches
    with pytest.raises(UserError, match="was started with --batch-size 64"):
        plan_run(data, toy, Request(extra=halves))


@pytest.mark.slow
def test_an_extended_run_does_not_go_back_to_its_restore_file(data, toy, tmp_path):
    start = ["--restore-file", str(toy.last_checkpoint), "--reset-optimizer", "--reset-meters"]
    for most in ("2", "4"):
        run = train(data.path, tmp_path / "run", extra=[*TOY_FLAGS, *start, "--max-update", most])
    assert updates_logged(run) == [1, 2, 3, 4]


@pytest.mark.parametrize("states_it", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_weights_for_another_vocabulary_of_the_same_size_are_refused(
    data, toy, tmp_path, states_it
):
    other = RunFolder(shutil.copytree(toy.path, tmp_path / "other"))
    checkpoint = read_checkpoint(other.model)
    checkpoint["extra_state"]["vocabulary_sha256"] = "another" if states_it else ""
    tensor_files.save(checkpoint, other.model)
    for lang in ("de", "en"):
        lines = other.dictionary(lang).read_text().splitlines()
        other.dictionary(lang).write_text("\n".join(reversed(lines)))
    extra = [*TOY_FLAGS, "--finetune-from-model", str(other.model)]
    with pytest.raises(UserError, match="was trained with another vocabulary"):
        train(data.path, tmp_path / "run", extra=extra)


def test_a_short_run_has_checkpoints_to_average_even_at_the_ends_of_epochs(data, tmp_path):
    flags = {"encoder_layers": 1, "decoder_layers": 1, "recipe": "baseline", "max_update": 4}
    run = vat.train(data, tmp_path / "run", batch_size=1024, max_tokens=99_999, **flags)
    assert [count for count, _ in numbered_checkpoints(run)] == [1, 2, 3, 4]
    assert "average" in run.manifest.selection.scores


@pytest.mark.parametrize(
    "content, message",
    [
        ("lr: 0.1\nlr: 0.002", r"r\.yaml:2: repeats the key lr of line 1"),
        ("clip-norm: 1\nclip_norm: 2", "repeats the key clip_norm"),
        ("clip_nrom: false", "unknown flag 'clip-nrom'; did you mean clip-norm"),
        ("sizes: {tiyn: {dropout: 0.5}}", "unknown size 'tiyn' .* did you mean tiny"),
        (EXPANDING, "aliases expand"),
    ],
    ids=["repeated", "repeated-alias", "misspelt", "misspelt-size", "expanding"],
)
def test_slips_in_a_recipe_are_named(tmp_path, content, message):
    (recipe := tmp_path / "r.yaml").write_text(content)
    with pytest.raises(UserError, match=message):
        resolve_flags(str(recipe), "tiny", [])


def test_a_recipe_never_fails_on_flags_that_its_author_did_not_write(tmp_path):
    (recipe := tmp_path / "r.yaml").write_text("dropout: 0.1\nfp16: false")
    plain = resolve_flags("baseline", "tiny", [])
    assert resolve_flags(str(recipe), "tiny", []) == plain | {"dropout": ["0.1"]}
    recipe.write_text("{criterion: cross_entropy, optimizer: sgd, mixed-precision: auto}")
    flags = resolve_flags(str(recipe), "tiny", [])
    assert set(plain) - set(flags) >= {"adam-betas", "label-smoothing", "perturb-start"}
    assert {"mixed-precision", "weight-decay", "warmup-updates", "dropout"} <= set(flags)


def test_norwegian_is_no_boolean(tmp_path):
    (file := tmp_path / "s.yaml").write_text("data: {no: {src: no, tgt: en, clean: no}}")
    assert read_yaml(file) == {"data": {"no": {"src": "no", "tgt": "en", "clean": False}}}
