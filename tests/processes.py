"""Running fairseq's commands and ours in fresh processes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import torch

from vat_nmt_plugin.pipeline.demo import short_schedule
from vat_nmt_plugin.storage.checkpoints import read_checkpoint

ROOT = Path(__file__).parents[1]
LEARNING_FLAGS = [
    *short_schedule(800),
    *("--encoder-embed-dim", "64", "--decoder-embed-dim", "64", "--dropout", "0.05"),
    *("--encoder-ffn-embed-dim", "128", "--decoder-ffn-embed-dim", "128", "--lr", "0.006"),
]
# For tests of everything around training: a model that is only just a Transformer.
TOY_FLAGS = [
    *("--encoder-layers", "1", "--decoder-layers", "1", "--batch-size", "64"),
    *("--encoder-embed-dim", "16", "--decoder-embed-dim", "16", "--warmup-updates", "2"),
    *("--encoder-ffn-embed-dim", "16", "--decoder-ffn-embed-dim", "16", "--log-interval", "1"),
    *("--max-update", "4", "--save-interval-updates", "2", "--mixed-precision", "off"),
]
TRAINING = (
    "--cpu --criterion vat_label_smoothed_cross_entropy --label-smoothing 0.1 --batch-size 16 "
    "--optimizer fused_adam --lr 0.003 --log-format json --log-interval 1 --num-workers 0 "
    "--no-epoch-checkpoints --max-update 4"
)


def start(command, *arguments, **options):
    """Start a console script of this environment, from the checkout."""
    program = [Path(sys.executable).parent / command]
    if str(command).startswith(
        "fairseq-"
    ):  # its scripts may lie outside a venv that is laid over conda
        program = [sys.executable, "-m", f"fairseq_cli.{command[8:].replace('-', '_')}"]
    options = {
        "cwd": ROOT,
        "env": os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)},
    } | options
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*program, *map(str, arguments)], **pipes, **options)


def finish(process, stdin=b"", status=0):
    """Return standard output and standard error, once the process ended with `status`."""
    try:
        out, err = (stream.decode() for stream in process.communicate(stdin, timeout=900))
    finally:
        process.kill()
    assert process.returncode == status, f"{out[-2000:]}\n{err[-4000:]}"
    return out, err


def start_training(data, save_dir, flags, user_dir="vat_nmt_plugin"):
    arguments = f"{TRAINING} {flags}".split()
    return start(
        "fairseq-train", data.bin, "--user-dir", user_dir, "--save-dir", save_dir, *arguments
    )


def fairseq_train(data, save_dir, flags):
    """Train, and return the log's record of each update."""
    return records(finish(start_training(data, save_dir, flags))[0], "train_inner")


def records(log, tag):
    return [json.loads(text) for text in re.findall(rf"\b{tag}\b.*? (\{{\".*\}})$", log, re.M)]


def weights(save_dir):
    state = read_checkpoint(Path(save_dir) / "checkpoint_last.pt")["model"]
    return torch.cat([tensor.flatten() for tensor in state.values()])
