"""The plugin inside fairseq's own training commands."""

import math
import re

import pytest
import torch
import yaml

from tests.builders import MODELS
from tests.processes import ROOT, fairseq_train, finish, records, start, start_training, weights
from tests.slurm import free_port
from vat_nmt_plugin.storage import tensor_files

ROBUST = MODELS["robust-shared"]


def start_ranks(data, save_dir, flags, user_dir):
    port = free_port()
    flags += (
        " --distributed-backend gloo --distributed-world-size 2 --distributed-no-spawn"
        f" --distributed-init-method tcp://127.0.0.1:{port} --ddp-backend legacy_ddp"
    )
    return [
        start_training(data, save_dir, f"{flags} --distributed-rank {rank}", user_dir)
        for rank in (0, 1)
    ]


@pytest.mark.parametrize(
    "model", ["robust-shared", pytest.param("lstm-separate", marks=pytest.mark.slow)]
)
def test_two_ranks_equal_one_rank_with_update_freq_2(data, tmp_path, model):
    # SGD, because Adam would magnify the rounding noise in gradients that are exactly zero.
    flags = f"{MODELS[model]} --advt-weight 1 --perturb-probe 0.05 --optimizer sgd --lr 0.1"
    flags += " --batch-size 700 --disable-validation"  # 3 batches: one rank gets a dummy
    user_dir = ROOT / "tests/system/fixed_probe"
    single = start_training(data, tmp_path / "one", f"{flags} --update-freq 2", user_dir)
    log = ""
    for updates in (3, 4):  # and the ranks resume on the way
        ranks = start_ranks(data, tmp_path / "two", f"{flags} --max-update {updates}", user_dir)
        log += "".join(finish(rank)[0] for rank in ranks)  # only rank 0 logs updates
    expected = records(finish(single)[0], "train_inner")
    assert len(expected) == 4
    for ours, theirs in zip(records(log, "train_inner"), expected, strict=True):
        for name in ("loss", "advt_loss", "vat_loss", "enc_delta", "gnorm"):
            assert float(ours[name]) == pytest.approx(float(theirs[name]), abs=2e-3)
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"))


def test_a_resumed_run_equals_an_unbroken_one(data, tmp_path):
    flags = f"{ROBUST} --dropout 0.2 --perturb-start 1 --perturb-ramp 4 --sentence-avg"
    flags += " --batch-size 1024 --disable-validation"  # the break comes in the second epoch
    whole = fairseq_train(data, tmp_path / "whole", flags)
    assert ["vat_loss" in record for record in whole] == [False, True, True, True]
    fairseq_train(data, tmp_path / "parts", f"{flags} --max-update 3")
    assert len(fairseq_train(data, tmp_path / "parts", flags)) == 1
    assert torch.equal(weights(tmp_path / "whole"), weights(tmp_path / "parts"))


@pytest.mark.slow
def test_a_delayed_start_equals_continuing_the_baseline(data, tmp_path):
    """benchmarks/quality.py relies on this."""
    flags = f"{ROBUST} --dropout 0.2"
    fairseq_train(data, tmp_path / "plain", f"{flags} --vat-weight 0 --max-update 2")
    flags += " --perturb-start 0.5"
    fairseq_train(data, tmp_path / "whole", flags)
    shared = tmp_path / "plain/checkpoint_last.pt"
    assert len(fairseq_train(data, tmp_path / "branch", f"{flags} --continue-once {shared}")) == 2
    assert torch.equal(weights(tmp_path / "whole"), weights(tmp_path / "branch"))


@pytest.mark.slow
def test_warm_starts_from_and_into_stock_fairseq(data, tmp_path):
    stock = (
        f"{ROBUST.replace('robust_', '')} --criterion label_smoothed_cross_entropy --optimizer adam"
    )
    fairseq_train(data, tmp_path / "0", f'{stock} --eval-bleu --eval-bleu-args {{"max_len_b":3}}')
    for step, flags in enumerate((ROBUST, stock), 1):
        earlier = tmp_path / f"{step - 1}/checkpoint_last.pt"
        fairseq_train(data, tmp_path / str(step), f"{flags} --lr 0 --finetune-from-model {earlier}")
        assert torch.equal(weights(tmp_path / str(step)), weights(tmp_path / "0"))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["robust-shared", "unpacked", "lstm-separate"])
@pytest.mark.parametrize(
    "flags",
    ["--fp16 --fp16-no-flatten-grads --fp16-init-scale 4", "--amp", "--mixed-precision bf16"],
)
def test_low_precision_trains(data, tmp_path, model, flags):
    flags += " --criterion adv_label_smoothed_cross_entropy --vat-weight 1 --max-update 12"
    log = fairseq_train(data, tmp_path, f"{MODELS[model]} {flags} --lr 0.02 --update-freq 2")
    assert all(math.isfinite(float(record["vat_loss"])) for record in log)
    # Later, at this rate, the LSTM's last tanh can saturate in bfloat16 and pass no gradient.
    assert all(float(record["enc_delta"]) > 0 for record in log[:8])
    assert float(log[-1]["ce_loss"]) < float(log[0]["ce_loss"]) - 0.5


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "--fp16 --fp16-no-flatten-grads --fp16-init-scale 4"])
def test_muon_takes_the_hidden_matrices_and_trains(data, tmp_path, flags):
    flags += " --optimizer muon --lr 0.02 --max-update 12"
    log = fairseq_train(data, tmp_path, f"{MODELS['lstm-separate']} {flags}")
    assert float(log[-1]["ce_loss"]) < float(log[0]["ce_loss"]) - 0.5
    file = tmp_path / "checkpoint_last.pt"
    states = tensor_files.load(file, file)["last_optimizer_state"]["state"]
    rows = {len(state["momentum"]) for state in states.values() if "momentum" in state}
    assert rows and max(rows) < len(data.dictionary("en").read_text().splitlines())


def test_hydra_train_with_the_documented_config(data, tmp_path):
    hydra = start(
        "fairseq-hydra-train",
        *("--config-dir", ROOT / "configs/hydra", "--config-name", "vat_tiny"),
        *(f"common.user_dir={ROOT / 'vat_nmt_plugin'}", f"task.data='{data.bin}'"),
        *("optimization.max_update=2", "common.log_interval=1", "dataset.batch_size=8"),
        *("+criterion.perturb_steps=2", "+model.packed_forward=off"),
        cwd=tmp_path,
    )
    out = finish(hydra)[0]
    assert "because of --packed-forward off" in out
    log = records(out, "train_inner")
    assert [float(record["vat_loss"]) > 0 for record in log] == [True, True]
    (checkpoint,) = tmp_path.rglob("checkpoint_last.pt")
    generate = ("--user-dir", "vat_nmt_plugin", "--path", checkpoint, "--max-len-b", "3")
    assert "BLEU4" in finish(start("fairseq-generate", data.bin, *generate))[0]


@pytest.mark.slow
def test_hydra_trains_an_lstm(data, tmp_path):
    config = yaml.safe_load((ROOT / "configs/hydra/vat_tiny.yaml").read_bytes())
    config["common"] |= {"user_dir": str(ROOT / "vat_nmt_plugin"), "log_interval": 1}
    config["task"]["data"] = str(data.bin)
    config["optimization"]["max_update"] = 1
    config["criterion"]["mixed_precision"] = False  # a bare `off`
    config["model"] = {"_name": "lstm", "criterion": "${criterion._name}", "encoder_embed_dim": 16}
    (tmp_path / "lstm.yaml").write_text(yaml.safe_dump(config))
    arguments = ("--config-dir", tmp_path, "--config-name", "lstm")
    out = finish(start("fairseq-hydra-train", *arguments, cwd=tmp_path))[0]
    assert float(records(out, "train_inner")[0]["vat_loss"]) > 0


@pytest.mark.slow
def test_a_plain_checkpoint_gains_bottlenecks_and_they_decode_as_an_ensemble(data, tmp_path):
    fairseq_train(data, tmp_path / "plain", f"{ROBUST} --vat-weight 0")
    flags = f"{ROBUST} --criterion vib_tc_label_smoothed_cross_entropy --vat-weight 1"
    flags += f" --advt-weight 1 --finetune-from-model {tmp_path}/plain/checkpoint_last.pt"
    for kind, figure in (("vib", "total_correlation"), ("heads", "head_use_4")):
        log = fairseq_train(data, tmp_path / kind, f"{flags} --bottleneck {kind}")
        assert {figure, "vat_loss", "advt_loss"} <= log[-1].keys()
    resumed = start_training(data, tmp_path / "plain", f"{flags} --bottleneck vib --max-update 5")
    assert "cannot be resumed with one" in finish(resumed, status=1)[1]

    paths = ":".join(f"{tmp_path}/{kind}/checkpoint_last.pt" for kind in ("vib", "heads"))
    generate = (data.bin, "--user-dir", "vat_nmt_plugin", "--path", paths, "--max-len-b", "5")
    processes = [start("fairseq-generate", *generate, "--seed", seed) for seed in (1, 2)]
    first, second = (re.findall(r"^H-.*", finish(p)[0], re.M) for p in processes)
    assert first == second and len(first) == 43
