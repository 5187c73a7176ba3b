import json
import os
import re
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path

import lxml.html
import pytest
import torch

from tests.processes import ROOT
from vat_nmt_plugin.cli.main import main
from vat_nmt_plugin.corpora.plain import write_lines
from vat_nmt_plugin.decoding.foreign_model import Foreign
from vat_nmt_plugin.decoding.line_translator import LineTranslator
from vat_nmt_plugin.decoding.opening import open_systems
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.storage.checkpoints import read_checkpoint
from vat_nmt_plugin.text.foreign_subwords import load_foreign_subwords
from vat_nmt_plugin.text.subword_folder import load_subwords

HOSTILE = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
QUICK = ["--noise", "typo:0.1,0.3", "--resamples", "200"]


def evaluate(out, *arguments):
    assert main(["evaluate", *map(str, arguments), "--out", str(out)]) == 0
    return json.loads((out / "results.json").read_bytes())


def bleu(results, system, condition="clean"):
    return results["systems"][system]["conditions"][condition]["bleu"]["score"]


@pytest.fixture(scope="module")
def report(run, data, tmp_path_factory):
    """A run against a system that ignores noise, with markup in names and sentences."""
    folder = tmp_path_factory.mktemp("report")
    for lang in ("de", "en"):
        write_lines(folder / f"set.{lang}", (f"{x} {HOSTILE}" for x in data.lines("test", lang)))
    (folder / "oracle").mkdir()
    for name in ("clean", "typo-0.1", "typo-0.3"):
        shutil.copy(folder / "set.en", folder / f"oracle/{name}.txt")
    systems = (f"<b>|$x_$&={folder / 'oracle'}", f"baseline={run.path}")
    evaluate(folder / "out", *systems, "--test", folder / "set", *QUICK, "--beam", "1")
    return folder / "out"


def test_the_default_evaluation_needs_only_the_run(run, tmp_path, capsys):
    results = evaluate(tmp_path, run.path, "--beam", "1", "--resamples", "50")
    assert bleu(results, "run") > 90 > bleu(results, "run", "typo-0.2")
    assert results["systems"]["run"]["training"][0]["updates"] == 800
    assert re.match(r"run scores [\d.]+ BLEU on clean text and keeps", capsys.readouterr().out)
    assert (tmp_path / "inputs/upper-1.txt").read_text().isupper()


def test_the_answer_and_the_tables(report):
    results = json.loads((report / "results.json").read_bytes())
    assert results["answers"][0]["headline"] == "<b>|$x_$& is more robust than baseline."
    assert any(
        kind == "changed" for example in results["examples"] for kind, _ in example["source"]
    )
    assert r"\<b\>\|\$x\_\$\&" in (report / "tables.md").read_text()
    assert r"\$x\_\$\&" in (report / "tables.tex").read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_the_page_is_self_contained_and_text_stays_text(report, tmp_path):
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --dump-dom"
    flags += " --disable-component-update --disable-sync" + " --no-sandbox" * (os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={tmp_path}",
        (report / "report.html").as_uri(),
    ]
    page = lxml.html.fromstring(
        subprocess.run(command, capture_output=True, timeout=120, check=True).stdout
    )
    assert page.findtext(".//title") == "Robustness report, de-en"
    assert not page.xpath("//script | //img | //b | //link | //*[@src]")
    assert page.findtext(".//h2") == "<b>|$x_$& is more robust than baseline."
    assert HOSTILE in page.text_content() and page.xpath("//dd/mark")
    assert len(page.xpath("//svg")) == 2 and "<b>|$x_$&" in page.xpath("//svg")[0].text_content()


def test_translations_are_cached_by_model_input_and_settings(run, tmp_path, monkeypatch):
    decoded, translate = [], LineTranslator.translate
    monkeypatch.setattr(
        LineTranslator, "translate", lambda self, x: decoded.append(len(x)) or translate(self, x)
    )
    copy = shutil.copytree(run.path, tmp_path / "run")
    arguments = (copy, "--cache", tmp_path / "cache", "--noise", "typo", "--resamples", "50")
    first = evaluate(tmp_path / "a", *arguments)
    assert evaluate(tmp_path / "b", *arguments) == first and decoded == [86]
    evaluate(tmp_path / "a", *arguments, "--seed", "2")
    evaluate(tmp_path / "a", *arguments, "--beam", "1")
    checkpoint = read_checkpoint(copy / "model.pt")
    checkpoint["model"]["encoder.layer_norm.weight"].zero_()
    torch.save(checkpoint, copy / "model.pt")
    assert bleu(evaluate(tmp_path / "a", *arguments), "run") < 20
    assert decoded == [86, 43, 86, 86]


def test_a_stock_checkpoint_and_a_file_of_output_score_like_the_run(run, data, tmp_path):
    checkpoint = read_checkpoint(run.model)
    settings = {k: v for k, v in vars(checkpoint["cfg"]["model"]).items() if k != "_name"}
    old_style = {
        "args": Namespace(**settings | {"arch": "transformer"}),
        "model": checkpoint["model"],
    }
    torch.save(old_style, tmp_path / "stock.pt")
    foreign = ("--dict", data.bin, "--subword-model", run.subwords / "sentencepiece.model")
    first = evaluate(tmp_path / "a", run.path, tmp_path / "stock.pt", *foreign, *QUICK)
    assert "do not differ" in first["answers"][0]["headline"]
    assert bleu(first, "run", "typo-0.3") == bleu(first, "stock.pt", "typo-0.3")
    saved = (tmp_path / "a/outputs/run/clean.txt").read_bytes()
    (tmp_path / "theirs").write_bytes(b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n") + b"\r\n")
    alone = evaluate(
        tmp_path / "b", tmp_path / "theirs", "--data", data.path, "--src", "de", "--tgt", "en"
    )
    assert bleu(alone, "theirs") == bleu(first, "run")


def test_a_sentencepiece_model_alone_serves_unless_it_needs_markers(run, tmp_path):
    def alone(folder):
        model = Path(shutil.copy(folder / "subwords/sentencepiece.model", tmp_path))
        foreign = Foreign("de", "en", [folder], model)
        return open_systems([str(folder / "model.pt")], foreign)[1][0].models[0].stored.subwords

    unmarked, line = ROOT / "tests/stored/v2/run", "Der Hund sieht die Katze."
    assert alone(unmarked).encode(line, "de") == load_subwords(unmarked / "subwords").encode(
        line, "de"
    )
    with pytest.raises(UserError, match="whole subwords/ folder"):
        alone(run.path)


def test_fairseqs_own_iwslt14_subwords_are_recognised_and_reproduced(corpora):
    folder = corpora / "iwslt/2014/fairseq-prepared/bpe"
    lines = (folder / "test.en").read_text().split("\n")
    model = load_foreign_subwords(folder / "bpe.codes", "en", "de", set(" ".join(lines).split()))
    raw = re.findall(
        r"<seg.*?> (.*) </seg>",
        (corpora / "iwslt/2014/de-en/IWSLT14.TED.dev2010.de-en.en.xml").read_text(),
    )
    assert [" ".join(model.encode(line.replace("’", "'"), "en")) for line in raw] == lines[:887]
    assert model.decode(model.encode("It's Unbelievable!", "en"), "en") == "it's unbelievable!"


def test_a_subword_model_of_another_dictionary_is_refused(run):
    for path in (run.subwords / "sentencepiece.model", run.dictionary("en")):
        with pytest.raises(UserError, match="not this checkpoint's subword model"):
            load_foreign_subwords(path, "de", "en", {"bonjour", "tout", "monde"})


def test_lowercase_holds_for_every_score(data, tmp_path):
    write_lines(output := tmp_path / "output.txt", map(str.lower, data.lines("test", "en")))
    options = ("--src", "de", "--tgt", "en", "--data", data.path, "--noise", "none")
    results = evaluate(tmp_path / "out", f"a={output}", *options, "--lowercase")
    row = results["systems"]["a"]["conditions"]["clean"]
    assert [row["bleu"]["score"], row["tokenized_bleu"]] == pytest.approx([100, 100])


def test_domains_and_natural_noise(corpora, tmp_path):
    rocs = [
        corpora / f"noisy/rocs-mt/RoCS-MT.{x}"
        for x in ("src.raw-manseg.en", "src.norm-manseg.en", "ref.de")
    ]
    (copier := tmp_path / "copier").mkdir()
    for name, path in (("rocs-raw", rocs[0]), ("rocs-normalised", rocs[2])):
        shutil.copy(path, copier / f"{name}.txt")
    sets = ("--test", corpora / "multi30k/task1/val", "--domain", corpora / "domains/it/test")
    natural = ("--natural", f"rocs={','.join(map(str, rocs))}", "--resamples", "20")
    results = evaluate(
        tmp_path / "out", copier, "--src", "en", "--tgt", "de", *sets, *natural, "--noise", "none"
    )
    assert list(results["conditions"]) == ["clean", "it-test", "rocs-normalised", "rocs-raw"]
    raw = results["systems"]["copier"]["conditions"]["rocs-raw"]
    assert raw["robust"]["score"] == pytest.approx(raw["bleu"]["score"])


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["short.txt"], r"short\.txt: has 1 lines, but the test set has 43"),
        (["--baseline", "other"], "the systems are run"),
        (["--noise", "typo:ten"], "expected KIND"),
        (["--src", "fr"], "is for de-en, but the comparison is fr-en"),
        (["bare.pt"], "needs --dict"),
        (["--out", "."], r"results\.json: was not written by this command"),
    ],
)
def test_refusals(run, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name in ("short.txt", "bare.pt", "results.json"):
        (tmp_path / name).write_text("mine\n")
    assert main(["evaluate", "--out", "out", str(run.path), *arguments]) == 1
    assert re.search(message, capsys.readouterr().err) and len(list(tmp_path.iterdir())) == 3
