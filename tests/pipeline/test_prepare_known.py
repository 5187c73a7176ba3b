"""The full-size recipes, on archives in the publishers' layout that are built from samples."""

import gzip
import json

import pytest
from fairseq.data import Dictionary
from fairseq.data.data_utils import load_indexed_dataset

from tests.corpora.server import serve
from tests.corpora.test_formats import segments, talk, tar, text
from tests.processes import ROOT, finish, start
from tests.records import stored
from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.pipeline.prepare import prepare
from vat_nmt_plugin.storage.data_folder import DataFolder

SAMPLES = {
    "de": "iwslt/2016/train-sample/train.de-en",
    "fr": "wmt/train-samples/news-commentary-5k.fr-en",
}


def sample(corpora, other, lang, part=0):
    return list(read_lines(corpora / f"{SAMPLES[other]}.{lang}"))[300 * part :][:300]


def wit3_archive(corpora, folder, year, other):
    pair = f"{other}-en"
    files = {p.name: p.read_bytes() for p in (corpora / f"iwslt/20{year}/{pair}").iterdir()}
    files |= {f"train.tags.{pair}.{x}": talk(sample(corpora, other, x)) for x in (other, "en")}
    return tar(folder / f"{pair}.tgz", {f"{pair}/{name}": data for name, data in files.items()})


def wmt_archives(corpora, folder, other):
    prefixes = {
        "training-parallel-europarl-v7.tgz": f"training/europarl-v7.{other}-en",
        "training-parallel-commoncrawl.tgz": f"commoncrawl.{other}-en",
        "training-parallel-nc-v9.tgz": f"training/news-commentary-v9.{other}-en",
        "training-parallel-un.tgz": "un/undoc.2000.fr-en",
        "training-giga-fren.tar": "giga-fren.release2.fixed",
    }
    for part, (name, prefix) in enumerate(prefixes.items()):
        files = {f"{prefix}.{x}": text(sample(corpora, other, x, part)) for x in (other, "en")}
        if "giga" in name:
            files = {f"{inner}.gz": gzip.compress(lines.encode()) for inner, lines in files.items()}
        tar(folder / name, files)
    dev = {x: corpora / f"wmt/plain/newstest2013.en-{other}.{x}" for x in (other, "en")}
    tar(folder / "dev.tgz", {f"dev/newstest2013.{x}": path.read_bytes() for x, path in dev.items()})
    tests = (corpora / "wmt/sgm").glob("newstest2014*")
    tar(folder / "test-full.tgz", {f"test-full/{path.name}": path.read_bytes() for path in tests})
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def recipe(name, folder, *arguments):
    """Run a script from another folder, on paths with spaces; return the manifest."""
    flags = ("--downloads", "my downloads")
    finish(start(ROOT / f"scripts/prepare_{name}.sh", *arguments, *flags, cwd=folder))
    return json.loads((folder / "my data/manifest.json").read_bytes())


def test_iwslt14_gives_fairseqs_own_test_set(corpora, tmp_path):
    archive = wit3_archive(corpora, tmp_path, 14, "de")
    pairs = recipe("iwslt", tmp_path, 14, "de-en", "my data", archive)["pairs"]
    assert pairs["test"] == 6750 and pairs["valid"] == (pairs["train"] + pairs["valid"]) // 23
    data = DataFolder(tmp_path / "my data")
    dictionary = Dictionary.load(str(data.dictionary("en")))
    for lang in ("de", "en"):
        expected = list(read_lines(corpora / f"iwslt/2014/fairseq-prepared/tok/test.{lang}"))
        assert list(read_lines(data.tokenized("test", lang))) == expected
        assert len(load_indexed_dataset(str(data.bin / f"test.de-en.{lang}"), dictionary)) == 6750


@pytest.mark.slow
@pytest.mark.parametrize("pair, valid, test", [("en-de", 1700, 993), ("fr-en", 1124, 1026)])
def test_iwslt16_from_the_whole_release(corpora, tmp_path, pair, valid, test):
    other = pair.replace("en", "").strip("-")
    inner = wit3_archive(corpora, tmp_path, 16, other)
    files = {f"2016-01/texts/{other}/en/{inner.name}": inner.read_bytes()}
    arguments = ("iwslt", tmp_path, 16, pair, "my data", tar(tmp_path / "2016-01.tgz", files))
    manifest = recipe(*arguments)
    assert [manifest["pairs"][name] for name in ("valid", "test", "test1")] == [valid, test, 1305]
    assert manifest["pairs"]["train"] + sum(manifest["dropped"].values()) == 300
    assert manifest["settings"]["vocab_size"] == 16_000
    assert recipe(*arguments) == manifest


@pytest.mark.slow
@pytest.mark.parametrize("other, parts, ted", [("de", 3, 993), ("fr", 5, 1026)])
def test_wmt14_by_download(corpora, tmp_path, other, parts, ted):
    (published := tmp_path / "published").mkdir()
    talks = wit3_archive(corpora, tmp_path, 16, other)
    with serve(wmt_archives(corpora, published, other), cut_after=[999]) as (url, _):
        # These samples are not the published archives, so each is trusted as the message advises.
        options = {"src": "en", "tgt": other, "local": [talks], "mirror": url}
        downloads = tmp_path / "my downloads"
        for _ in range(parts + 1):
            with pytest.raises(UserError, match=r"\.unverified: .* if you trust it"):
                prepare(corpus="wmt14", out=tmp_path / "x", downloads=downloads, **options)
            (doubted,) = downloads.glob("*/*.unverified")
            doubted.rename(doubted.with_suffix(""))
        manifest = recipe("wmt", tmp_path, f"en-{other}", "my data", talks, "--mirror", url)
    assert list(manifest["pairs"].values())[1:] == [3000, 3003, ted, 1305]
    assert manifest["pairs"]["train"] + sum(manifest["dropped"].values()) == 300 * parts


@pytest.mark.slow
def test_multi30k_from_a_folder_equals_its_download(corpora, tmp_path):
    local = recipe("multi30k", tmp_path, "de-en", "my data", corpora / "multi30k")
    assert list(local["pairs"].values())[1:] == [1014, 1000, 1000, 461]
    files = {
        f"{p.name}.gz": gzip.compress(p.read_bytes(), 1) for p in corpora.glob("multi30k/task1/*")
    }
    with serve(files) as (url, _):
        options = {"src": "de", "tgt": "en", "downloads": tmp_path / "got", "mirror": url}
        fetched = prepare(corpus="multi30k", out=tmp_path / "again", **options)
    assert fetched.manifest.bin_sha256 == local["bin_sha256"]


@pytest.mark.parametrize("name, release", [("iwslt14", "2014-01"), ("wmt14", "2016-01")])
def test_a_gone_link_says_where_to_get_the_file_and_where_to_put_it(tmp_path, name, release):
    with pytest.raises(
        UserError, match=f"from https://wit3.fbk.eu/{release} .* in {tmp_path}/{name}"
    ):
        prepare(corpus=name, src="de", tgt="en", out=tmp_path / "out", downloads=tmp_path)
    assert not list(tmp_path.iterdir())


def test_neither_another_release_nor_prepared_data_is_taken_for_the_corpus(tmp_path):
    for year in (14, 16):
        (folder := tmp_path / str(year)).mkdir()
        names = [
            f"IWSLT{year}.TED.tst{n}.de-en.{x}.xml"
            for n in (2012, 2013, 2014)
            for x in ("de", "en")
        ]
        talks = {f"train.tags.de-en.{x}": talk([f"Year {year}."]) for x in ("de", "en")}
        tar(folder / "de-en.tgz", talks | dict.fromkeys(names, segments(["Other."])))
    options = {"src": "de", "tgt": "en", "local": [tmp_path], "downloads": tmp_path / "none"}
    first = stored(prepare(corpus="iwslt16", out=tmp_path / "out", **options))
    assert DataFolder(tmp_path / "out").lines("train", "de") == ["Year 16."]
    assert stored(prepare(corpus="iwslt16", out=tmp_path / "out", **options)) == first
