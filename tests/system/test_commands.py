"""`vat-nmt` as users call it."""

import random
import re
from pathlib import Path

import pytest

from tests.processes import LEARNING_FLAGS, ROOT, finish, start
from vat_nmt_plugin.cli.main import main
from vat_nmt_plugin.corpora.plain import read_lines, write_lines
from vat_nmt_plugin.corpora.synthetic import sentence_pair
from vat_nmt_plugin.evaluation.metrics import bleu


@pytest.mark.parametrize("argument", ["--help", "path"])
def test_light_commands_do_not_load_torch(argument):
    process = start("python", "-X", "importtime", "-m", "vat_nmt_plugin", argument)
    out, imports = finish(process)
    assert not re.search(r"\b(torch|fairseq)\b", imports)
    assert ("translate" if argument == "--help" else str(ROOT / "vat_nmt_plugin")) in out


def test_a_small_task_is_learnt_and_both_decoders_score_it_alike(data, run):
    generate = start(
        "fairseq-generate",
        *(data.bin, "--user-dir", "vat_nmt_plugin", "--path", run.model, "--scoring", "sacrebleu"),
        *("--bpe", "vat_nmt", "--subword-dir", run.subwords),
    )
    source = b"\xef\xbb\xbf\r\n" + data.text("test", "de").read_bytes().rstrip()
    out, err = finish(start("vat-nmt", "translate", run.path), source)
    assert err == ""
    blank, *translations = out.splitlines()
    score = bleu(translations, list(read_lines(data.text("test", "en")))).score
    assert blank == ""
    assert score > 90
    out, err = finish(generate)
    assert f"BLEU = {score:.2f} " in out
    assert len(re.findall(r"^D-", out, re.M)) == len(translations)
    assert "Warning" not in err
    assert "Warning" not in run.log.read_text()


def test_bad_input_gives_one_line_and_keeps_the_old_output(run, tmp_path, capsys):
    source, output = tmp_path / "in.de", tmp_path / "out.en"
    source.write_bytes(b"Der Hund.\nM\xe4use\n")
    output.write_text("earlier work")
    assert main(["translate", str(run.path), "--input", str(source), "--output", str(output)]) == 1
    assert re.fullmatch(r"vat-nmt: error: .*in\.de:2: not UTF-8 .*\n", capsys.readouterr().err)
    assert output.read_text() == "earlier work"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.de", "out.en"]


@pytest.mark.parametrize(
    "flags, cause",
    [("--perturb sideways", "--perturb must be one of"), ("--no-such", "unrecognized arguments")],
)
def test_fairseqs_refusal_reaches_the_user_as_one_line(data, tmp_path, capsys, flags, cause):
    assert main(["train", str(data.path), "--out", str(tmp_path / "run"), *flags.split()]) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.slow
def test_doctor():
    assert finish(start("vat-nmt", "doctor"))[0].endswith("train and translate: ok\n")


@pytest.mark.slow
def test_demo(tmp_path):
    out, err = finish(start(ROOT / "scripts/demo.sh", cwd=tmp_path))
    scores = dict(re.findall(r"^(\w+) +BLEU ([\d.]+)$", out, re.M))
    assert list(scores) == ["baseline", "robust"]
    assert min(map(float, scores.values())) > 90
    assert "Synthetic" in out
    assert "<svg" in Path(re.search("Report: (.*)", out)[1]).read_text()
    assert "Warning" not in err


@pytest.mark.slow
def test_the_shell_recipes_from_back_translation_to_the_report(data, tmp_path):
    rng = random.Random(9)
    write_lines(tmp_path / "my text", (sentence_pair(rng).en for _ in range(30)))
    flags = [
        *LEARNING_FLAGS,
        "--max-update",
        "100",
        "--encoder-layers",
        "1",
        "--decoder-layers",
        "1",
    ]
    script = (ROOT / "scripts/backtranslate.sh", data.path, "my text", "my runs", *flags)
    assert "synthetic" in finish(start(*script, cwd=tmp_path))[0]
    out = finish(start(ROOT / "scripts/evaluate.sh", "my runs", "--noise", "typo", cwd=tmp_path))[0]
    assert re.match("vat .*baseline", out) and (tmp_path / "my runs/report/report.html").exists()
    assert "Usage: train.sh" in finish(start(ROOT / "scripts/train.sh"), status=2)[1].replace(
        '[RECIPES="baseline vat"] ', ""
    )
