"""What differs on a machine with GPUs, tried with CPU ranks and with stand-ins."""

import json
import os
import pickle

import pytest
import torch
from fairseq.dataclass.configs import FairseqConfig
from fairseq.distributed import utils as distributed
from omegaconf import OmegaConf

import vat_nmt_plugin as vat
from tests.processes import TOY_FLAGS, finish, records, start, weights
from tests.system.test_clusters import torchrun
from tests.tasks.test_noisy_translation import build_task
from vat_nmt_plugin.pipeline.demo import prepare_synthetic
from vat_nmt_plugin.storage.configs import names

vat.register()
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """Three batches of 72, of which the last has one row."""
    return prepare_synthetic(tmp_path_factory.mktemp("uneven"), pairs=145, held_out=5)


def on_two_ranks(data, out, *flags):
    return torchrun("-m", "vat_nmt_plugin", "train", data.path, "--out", out, *flags)


@pytest.mark.parametrize(
    "recipe", [x if x == "robust" else pytest.param(x, marks=slow) for x in names("recipes")]
)
def test_every_recipe_survives_a_rank_without_a_batch(uneven, tmp_path, recipe):
    flags = ["--recipe", recipe, *TOY_FLAGS, "--batch-size", 72, "--update-freq", 1]
    _, err = finish(on_two_ranks(uneven, tmp_path / "run", *flags))
    assert "training on the CPU (threads: 1), in each of 2 ranks" in err
    assert len(records((tmp_path / "run/train.log").read_text(), "train_inner")) == 4


@slow
@pytest.mark.parametrize("size", ["tiny", "base"])
def test_a_size_means_one_batch_on_any_number_of_ranks(uneven, tmp_path, size):
    recipe = {"optimizer": "sgd", "dropout": 0, "lr": 0.1, "num-workers": 0}
    recipe |= {"encoder-attention-heads": 2, "decoder-attention-heads": 2}
    (file := tmp_path / "steady.yaml").write_text(json.dumps(recipe))
    flags = [
        "--recipe",
        file,
        "--size",
        size,
        *TOY_FLAGS,
        "--batch-size",
        72 if size == "tiny" else 8,
    ]
    alone = start("vat-nmt", "train", uneven.path, "--out", tmp_path / "one", *flags)
    finish(on_two_ranks(uneven, tmp_path / "two", *flags))
    finish(alone)
    one, two = (weights(tmp_path / name / "checkpoints") for name in ("one", "two"))
    torch.testing.assert_close(one, two, atol=1e-5, rtol=0, equal_nan=True)


@slow
def test_a_failing_rank_keeps_its_log(uneven, tmp_path):
    finish(on_two_ranks(uneven, tmp_path / "run", *TOY_FLAGS))
    process = start(
        "vat-nmt",
        *("train", uneven.path, "--out", tmp_path / "run", "--max-update", 6, "--num-workers", "x"),
        env=os.environ
        | {"WORLD_SIZE": "2", "RANK": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "1"},
    )
    assert "train.rank1.log" in finish(process, status=1)[1]
    assert "invalid int value" in (tmp_path / "run/train.rank1.log").read_text()


def test_the_training_set_can_be_sent_to_a_spawned_worker(data):
    task = build_task(data.bin, "--join-rate 0.5 --copy-rate 0.1")
    dataset = task.dataset("train")
    batches = [
        own.collater([own[0], own[1]]) for own in (dataset, pickle.loads(pickle.dumps(dataset)))
    ]
    assert torch.equal(*(batch["net_input"]["src_tokens"] for batch in batches))


def test_a_batch_script_without_srun_starts_its_own_ranks(monkeypatch):
    slurm = {"JOB_NODELIST": "node1", "NNODES": "1", "NTASKS": "4", "PROCID": "0", "LOCALID": "0"}
    for name, value in slurm.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    spawned = []
    monkeypatch.setattr(distributed.subprocess, "check_output", lambda _: b"node1\n")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.multiprocessing, "spawn", lambda **call: spawned.append(call))
    cfg = OmegaConf.structured(FairseqConfig)
    cfg.distributed_training.distributed_world_size = 4
    distributed.call_main(cfg, print)
    assert [call["nprocs"] for call in spawned] == [4]
    assert cfg.distributed_training.distributed_init_method.startswith("tcp://localhost")


@slow
def test_a_gpu_job_does_not_run_on_the_cpu_unnoticed(uneven, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(vat.UserError, match="this job was given GPUs, but PyTorch"):
        vat.train(uneven, tmp_path / "run")


@slow
def test_a_batch_that_runs_out_of_memory_stops_with_advice(uneven, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import torch\n"
        "def fail(*_, **__): raise torch.OutOfMemoryError('CUDA out of memory.')\n"
        "torch.Tensor.backward = fail\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    advice = "ran out of memory; .* --max-tokens 2048 --batch-size 48 --update-freq 2"
    with pytest.raises(vat.UserError, match=advice):
        vat.train(uneven, tmp_path / "run", encoder_layers=1, decoder_layers=1)
