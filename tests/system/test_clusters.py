"""Several ranks under real launchers, and jobs through submitit."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch

from tests import slurm
from tests.processes import ROOT, TOY_FLAGS, finish, records, start, weights
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.pipeline.backtranslate import backtranslate
from vat_nmt_plugin.pipeline.prepare import prepare
from vat_nmt_plugin.runtime.jobs import Cluster
from vat_nmt_plugin.runtime.launcher import Launch, launch
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.storage.run_folder import RunFolder


@pytest.fixture(scope="module")
def slurm_config():
    if not slurm.available():
        pytest.skip("needs Debian's slurm-wlm and munge, and root")
    with slurm.cluster() as config:
        yield config


@pytest.fixture
def on_slurm(slurm_config, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", slurm_config)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    """SGD without dropout, so that ranks can be compared. Text noise is the same on any rank."""
    recipe = tmp_path_factory.mktemp("recipe") / "steady.yaml"
    flags = {"task": "noisy_translation", "criterion": "robust_label_smoothed_cross_entropy"}
    flags |= {"optimizer": "sgd", "adam-betas": False, "dropout": 0, "lr": 0.1}
    recipe.write_text(json.dumps(flags))
    return ["--recipe", recipe, *TOY_FLAGS]


@pytest.fixture(scope="module")
def one_rank(data, steady, tmp_path_factory):
    out = tmp_path_factory.mktemp("one rank") / "run"
    finish(start("vat-nmt", "train", data.path, "--out", out, *steady, "--update-freq", 2))
    return weights(out / "checkpoints")


def torchrun(*command):
    address = ("--master-addr", "127.0.0.1", "--master-port", slurm.free_port())
    return start("python", "-m", "torch.distributed.run", "--nproc-per-node", 2, *address, *command)


def srun(*command):
    words = ["srun", "-n2", "--kill-on-bad-exit", sys.executable, *map(str, command)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(words, cwd=ROOT, **pipes)


def test_who_counts_as_launched(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "8")
    assert launch() is None  # the batch script itself
    for name, value in {"STEP_NUM_TASKS": "8", "PROCID": "5", "LOCALID": "1"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert launch() == Launch("srun", 8, 5, 1)
    for name, value in {
        "WORLD_SIZE": "1",
        "RANK": "0",
        "MASTER_ADDR": "x",
        "MASTER_PORT": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert launch() is None  # torchrun inside srun has the last word


@pytest.mark.slow
@pytest.mark.parametrize("launcher", [torchrun, srun])
def test_launched_ranks_train_one_model(launcher, data, steady, one_rank, tmp_path, request):
    if launcher is srun:
        request.getfixturevalue("on_slurm")
    command = ("-m", "vat_nmt_plugin", "train", data.path, "--out", tmp_path / "run", *steady)
    command += ("--update-freq", 1)  # a whole batch for each rank
    assert finish(launcher(*command))[0].count("kept") == 1
    torch.testing.assert_close(weights(tmp_path / "run/checkpoints"), one_rank)
    assert "already trained" in finish(launcher(*command))[1]
    finish(launcher(*command, "--max-update", 5))
    log = records((tmp_path / "run/train.log").read_text(), "train_inner")
    assert [(record["num_updates"], record["bsz"]) for record in log][3:] == [
        ("4", "128"),
        ("5", "128"),
    ]


@pytest.mark.slow
def test_ranks_that_are_meant_apart_are_not_blended(data, tmp_path):
    flags = (
        "--user-dir vat_nmt_plugin --arch robust_transformer_tiny --optimizer sgd --batch-size 8"
    )
    train = (
        f'{sys.executable} -m fairseq_cli.train "{data.bin}" {flags} --save-dir {tmp_path}/$RANK'
    )
    errors = finish(torchrun("--no-python", "sh", "-c", train), status=1)[1]
    assert "differ in --save-dir or --seed" in errors


def test_local_jobs_report_each_outcome(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    show = 'echo "$CUDA_VISIBLE_DEVICES" > "$0"'
    calls = {name: partial(subprocess.run, ["sh", "-c", show, tmp_path / name]) for name in "ab"}
    calls |= {"fails": (tmp_path / "absent").read_text, "dies": partial(os._exit, 9)}
    outcomes = dict(Cluster(jobs=2).run(calls, tmp_path / "jobs"))
    assert [(tmp_path / name).read_text() for name in "ab"] == ["4\n", "7\n"]
    assert outcomes["a"] is None and outcomes["fails"].endswith("absent: No such file or directory")
    assert "killed or cancelled" in outcomes["dies"]


@pytest.mark.parametrize("where", ["local", pytest.param("slurm", marks=pytest.mark.slow)])
def test_shards_as_jobs_give_the_same_data(where, data, run, tmp_path, request):
    if where == "slurm":
        request.getfixturevalue("on_slurm")
    corpus = {split: str(data.path / "text" / split) for split in ("valid", "test")}
    prepare(src="en", tgt="de", train=corpus["test"], valid=corpus["valid"], out=tmp_path / "data")
    options = {"model": run.path, "method": "sampling", "shard_lines": 20, "ratio": 2}
    texts = []
    for name, cluster in (("alone", None), ("jobs", Cluster(where, 2))):
        mono = [data.text("train", "de")]
        backtranslate(tmp_path / "data", mono, tmp_path / name, cluster=cluster, **options)
        texts.append(DataFolder(tmp_path / name).lines("train", "en"))
    assert texts[0] == texts[1] and len(texts[0]) > 100


@pytest.mark.slow
def test_a_study_on_slurm_with_two_ranks_a_run(on_slurm, data, tmp_path):
    study = tmp_path / "study.yaml"
    study.write_text("recipes: [baseline, robust]\nevaluate: {noise: [none], beam: 1}")
    cluster = ("--cluster", "slurm", "--slurm", "ntasks_per_node=2", "partition=main")
    arguments = (study, "--data", data.path, "--out", tmp_path / "out", *cluster, *TOY_FLAGS)
    assert finish(start("vat-nmt", "study", *arguments))[1].count("Slurm job") == 2
    assert (tmp_path / "out/data/report/report.html").exists()
    log = RunFolder(tmp_path / "out/data/robust/seed-1").log.read_text()
    assert records(log, "train_inner")[0]["bsz"] == "64"  # the ranks share the batch


@pytest.mark.slow
def test_slurm_refusals_are_one_line(on_slurm, tmp_path):
    for settings, cause in (({"partition": "absent"}, "partition"), ({"gpu": 1}, "'gpu'")):
        with pytest.raises(UserError, match=cause) as caught:
            Cluster("slurm", slurm=settings).run_all({"job": Path.cwd}, tmp_path)
        assert "\n" not in str(caught.value)


@pytest.mark.slow
def test_a_job_that_runs_out_of_time_is_requeued(on_slurm, tmp_path):
    # The first time, it sends itself the signal that Slurm sends before the limit.
    script = 'echo "${SLURM_RESTART_COUNT:-0}" >> "$0"; [ "$SLURM_RESTART_COUNT" ] && exit; '
    script += "kill -USR2 $PPID; sleep 60"
    job = partial(subprocess.run, ["sh", "-c", script, tmp_path / "starts"])
    Cluster("slurm").run_all({"job": job}, tmp_path / "jobs")
    assert (tmp_path / "starts").read_text() == "0\n1\n"
