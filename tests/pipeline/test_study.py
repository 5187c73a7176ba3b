import contextlib
import io
import json
import logging
import random
import re
import sys

import pytest
import yaml
from fairseq_cli.train import cli_main

from tests.corpora.test_formats import segments, talk, text
from vat_nmt_plugin import register
from vat_nmt_plugin.cli.main import main
from vat_nmt_plugin.corpora.synthetic import sentence_pair
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.storage.configs import CONFIG_DIR, names
from vat_nmt_plugin.training import fairseq_process
from vat_nmt_plugin.training.study_plan import read_study

TOY = {"encoder-layers": 1, "decoder-layers": 1, "encoder-embed-dim": 16, "decoder-embed-dim": 16}
TOY |= {"max-update": 2, "update-freq": 1, "batch-size": 8, "num-workers": 0, "warmup-updates": 1}


@pytest.fixture
def trainings(monkeypatch):
    """Runs fairseq-train in this process, which spares each run five seconds of imports."""
    started = []
    register()  # fairseq skips a user-dir whose package is already imported

    def in_process(arguments, _log, _updates, _variables):
        started.append(arguments)
        monkeypatch.setattr(sys, "argv", ["fairseq-train", *arguments])
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                cli_main()
        except SystemExit as refusal:
            raise UserError(str(refusal)) from None

    monkeypatch.setattr(fairseq_process, "run_fairseq_train", in_process)
    logging.disable(logging.INFO)
    yield started
    logging.disable(logging.NOTSET)


def write_study(folder, **content):
    (path := folder / "study.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return str(path)


def test_a_grid_survives_a_failure_reports_spread_and_resumes(data, tmp_path, trainings, capsys):
    for lang in ("de", "en"):
        (tmp_path / f"few.{lang}").write_text(text(data.lines("test", lang)[:4]))
    file = write_study(
        tmp_path,
        data={"toy": str(data.path)},
        flags=TOY,
        seeds=[1, 2],
        systems=[{"recipes": "baseline"}, {"recipes": "vat", "grid": {"perturb": ["x", "enc"]}}],
        evaluate={"noise": "typo", "beam": 1, "resamples": 20, "test": str(tmp_path / "few")},
    )
    command = ["study", file, "--out", str(tmp_path / "out")]
    assert main([*command, "--dry-run"]) == 0
    assert capsys.readouterr().out.count("to do: ") == 6 and not (tmp_path / "out").exists()
    assert main(command) == 1
    assert re.search(r"2 failed.*perturb=x/seed-1.*--perturb must be", capsys.readouterr().err)
    systems = json.loads((tmp_path / "out/toy/report/results.json").read_bytes())["systems"]
    assert {name: system["runs"] for name, system in systems.items()} == {
        "baseline": 2,
        "vat,perturb=enc": 2,
    }
    assert "±" in (tmp_path / "out/toy/report/tables.md").read_text()
    assert main(command) == 1 and len(trainings) == 6 + 2
    assert main([*command, "--dry-run"]) == 0 and capsys.readouterr().out.count("done: ") == 4


@pytest.mark.parametrize(
    "content, message",
    [
        ({"seed": [1]}, "unknown key 'seed' in the file; did you mean seeds"),
        ({"evaluate": {"nois": "typo"}}, "unknown key 'nois' in evaluate"),
        ({"evaluate": {"noise": "tpyo"}}, "unknown noise"),
        ({"systems": [{"recipe": "vat"}]}, "unknown key 'recipe' in systems"),
        ({"data": {"x": {"corpus": "wmt14", "src": "en"}}}, "x lacks tgt"),
        ({"recipes": ["vta"]}, "unknown recipe"),
        ({"recipes": ["vat", "vat"]}, "two systems would be called vat"),
        ({"seeds": [1, 1]}, "different whole numbers"),
        ({"evaluate": {"noise": ["typo:0.05", 0.1]}}, "unknown noise '0.1'"),
        ({"evaluate": {"resamples": "1e3"}}, r"Expected `int`, got `str` - at `\$.resamples`"),
        ({"grid": {f"flag{n}": list(range(10)) for n in range(12)}}, "the most is 10,000"),
        ({"backtranslate": {"method": "sample"}}, "method must be one of"),
        ({"backtranslated": True}, "needs `mono`"),
    ],
)
def test_mistakes_are_named_before_any_work(tmp_path, content, message):
    with pytest.raises(UserError, match=rf"study\.yaml: .*{message}"):
        read_study(write_study(tmp_path, **{"data": "folder"} | content))


@pytest.fixture(scope="module")
def toy_corpora(tmp_path_factory):
    """Every file that the shipped studies read. The grammar's German stands in for French too."""
    folder, rng = tmp_path_factory.mktemp("toy corpora"), random.Random(1)

    def write(count, pattern, form=text, others=("de", "fr")):
        de, en = zip(*(sentence_pair(rng) for _ in range(count)), strict=True)
        for other in others:
            for lang, lines in ((other, de), ("en", en)):
                (folder / pattern.format(pair=f"{other}-en", lang=lang)).write_text(form(lines))

    write(40, "train.tags.{pair}.{lang}", talk)
    write(8, "news.{lang}")
    for year in (2012, 2013, 2014):
        write(2, f"IWSLT16.TED.tst{year}.{{pair}}.{{lang}}.xml", segments)
    for name in ("europarl-v7.de-en", "commoncrawl.de-en", "news-commentary-v9.de-en", "train"):
        write(40, f"{name}.{{lang}}", others=["de"])
    tests = ("test_2016_flickr", "test_2017_flickr", "test_2017_mscoco", "newstest2014-deen")
    for name in ("newstest2013", "val", *tests):
        write(2, f"{name}.{{lang}}", others=["de"])
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", [x for x in names("studies") if not x.startswith("label-")])
def test_each_shipped_study_runs_at_toy_size(toy_corpora, tmp_path, trainings, name):
    content = yaml.safe_load((CONFIG_DIR / f"studies/{name}.yaml").read_bytes())
    content |= {"flags": content.get("flags", {}) | TOY, "seeds": [1]}
    if "lstm" in name:
        content["flags"] |= {"decoder-out-embed-dim": 16}  # it is tied to the embeddings
    content.setdefault("evaluate", {}).update(noise="typo", beam=1, resamples=10)
    for spec in content["data"].values():
        spec["max_ratio"] = 99  # an untrained reverse model rambles
    file = write_study(tmp_path, **content)
    assert main(["study", file, "--out", str(tmp_path / "out"), "--from", str(toy_corpora)]) == 0
    expected = [variant.name for variant in read_study(name).variants]
    for data in content["data"]:
        assert (
            list(json.loads((tmp_path / f"out/{data}/report/results.json").read_bytes())["systems"])
            == expected
        )
