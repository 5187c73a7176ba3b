"""Kills commands at random moments, runs them again, and compares with undisturbed runs."""

import argparse
import json
import logging
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tests.processes import TOY_FLAGS, weights
from vat_nmt_plugin.corpora.synthetic import write_synthetic_corpus
from vat_nmt_plugin.storage.checkpoints import read_checkpoint
from vat_nmt_plugin.storage.files import sha256

from .report import RESULTS, command_line, record

TRAINING = [*TOY_FLAGS, "--lr", "0.02", "--max-update", "120", "--save-interval-updates", "3"]
STUDY = "recipes: [baseline, robust]\nevaluate: {noise: [typo], beam: 1, cache: out/cache}\n"


def commands(inputs: Path) -> dict[str, list[object]]:
    """Each writes `out`, in the working folder."""
    corpus = write_synthetic_corpus(inputs, {"train": 2000, "valid": 16, "test": 16, "mono": 3000})
    prepare = ["prepare", "--src", "de", "--tgt", "en", "--vocab-size", 1000]
    prepare += [word for x in ("train", "valid", "test") for word in (f"--{x}", corpus[x])]
    data, study = inputs / "data", inputs / "study.yaml"
    subprocess.run(command_line("vat-nmt", *prepare, "--out", data), check=True)
    study.write_text(STUDY)
    sampling = ("--mono", f"{corpus['mono']}.en", "--method", "sampling", "--shard-lines", 100)
    # So much text that most kills come while it is read or written, not while Python starts.
    large = write_synthetic_corpus(inputs / "large", {"train": 100_000})["train"]
    return {
        "prepare": [*prepare, "--train", large],
        "train": ["train", data, *TRAINING],
        "backtranslate": ["backtranslate", data, *sampling, *TRAINING],
        "study": ["study", study, "--data", data, *TRAINING, "--max-update", 40],
    }


def result(folder: Path) -> dict[str, object]:
    """All that must not depend on a kill. Logs and checkpoints also hold times."""
    found: dict[str, object] = {"drafts": [path.name for path in folder.rglob("*.partial")]}
    for path in (folder / "out").rglob("*"):
        name = str(path.relative_to(folder))
        if path.name == "model.pt":
            found[name] = [
                x.tolist() for x in read_checkpoint(path)["model"].values() if x.dim() > 1
            ]
            found[f"{name}, last"] = weights(path.parent / "checkpoints").tolist()
        elif path.name == "results.json":
            systems = json.loads(path.read_bytes())["systems"]
            found[name] = {system: scores["conditions"] for system, scores in systems.items()}
        elif path.is_file() and (path.suffix in (".bin", ".idx", ".de", ".en", ".txt", ".model")):
            found[name] = "cache" if ".converted" in name else sha256(path)
    return {name: value for name, value in found.items() if value != "cache"}


def trials(arguments: list[object], folder: Path, kills: int, rng: random.Random) -> Iterator[dict]:
    command = command_line("vat-nmt", *arguments, "--out", "out")
    options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}

    def finish() -> subprocess.CompletedProcess:
        return subprocess.run(command, **options, check=False)

    folder.mkdir()
    start = time.perf_counter()
    finish().check_returncode()
    seconds, expected = time.perf_counter() - start, result(folder)
    for trial in range(kills):
        while True:
            shutil.rmtree(folder)
            folder.mkdir()
            process = subprocess.Popen(command, **options, start_new_session=True)
            # One moment in each part of the command's time; the rest of it is Python starting.
            share = 0.1 + 0.9 * (trial + rng.random()) / kills
            try:
                process.communicate(timeout=share * seconds)
                seconds *= 0.9 * share  # it was done too soon to be killed
            except subprocess.TimeoutExpired:
                (os.killpg if trial % 2 else os.kill)(process.pid, signal.SIGKILL)
                process.communicate()
                break
        files = sum(path.is_file() for path in folder.rglob("*"))
        again = finish()
        found = result(folder)
        wrong = [name for name in expected | found if expected.get(name) != found.get(name)]
        wrong += [again.stderr.decode()[-300:]] if again.returncode else []
        yield {"killed_at": round(share, 2), "files_by_then": files, "wrong": wrong}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=5, help="for each command")
    parser.add_argument("--only", nargs="+", metavar="COMMAND")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=RESULTS / "kills.json")
    args = parser.parse_args()
    logging.disable(logging.INFO)  # importing fairseq switches on every debug message
    rng, outcomes = random.Random(args.seed), []
    with tempfile.TemporaryDirectory() as scratch:
        for name, arguments in commands(Path(scratch) / "inputs").items():
            if args.only and name not in args.only:
                continue
            found = list(trials(arguments, Path(scratch) / name, args.kills, rng))
            record(args.out, name, found)
            outcomes += [not trial["wrong"] for trial in found]
    print(f"{sum(outcomes)} right results after {len(outcomes)} kills")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
