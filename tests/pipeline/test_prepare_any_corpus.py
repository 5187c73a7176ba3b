"""`prepare` on a corpus that comes alone: no development set, no settings, and perhaps a fault."""

import random
import unicodedata
from collections import Counter

import pytest

import vat_nmt_plugin as vat
from tests.corpora.saving import FORMATS, table
from vat_nmt_plugin.cli.main import main
from vat_nmt_plugin.corpora import split_writer
from vat_nmt_plugin.corpora.synthetic import sentence_pair
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.text import subword_folder

RNG = random.Random(5)
PAIRS = list(dict(sentence_pair(RNG) for _ in range(700)).items())


def prepare(folder, pairs=PAIRS, name="c.tmx", out="data", **flags):
    (folder / name).write_bytes(FORMATS[name](pairs))
    return vat.prepare(src="de", tgt="en", train=folder / name, out=folder / out, **flags)


def splits(data):
    return {split: list(data.rows(split)) for split in data.manifest.pairs}


def test_sets_are_held_out_without_overlap_and_alike_in_any_format_or_unicode_form(tmp_path):
    first = splits(prepare(tmp_path))
    assert len(first["valid"]) == len(first["test"]) == round(0.05 * len(PAIRS))
    for side in (0, 1):
        held_out = [row[side] for row in first["valid"] + first["test"]]
        assert len(set(held_out)) == len(held_out)
        assert set(held_out).isdisjoint(row[side] for row in first["train"])
    decomposed = [(unicodedata.normalize("NFD", source), target) for source, target in PAIRS]
    assert splits(prepare(tmp_path, decomposed, "c.xlsx", "other")) == first
    assert splits(prepare(tmp_path, out="reseeded", seed=2))["valid"] != first["valid"]


def test_a_folder_keeps_the_vocabulary_that_it_was_prepared_with(tmp_path):
    assert prepare(tmp_path).manifest.settings.vocab_size == 1500
    prepare(tmp_path, out="small", vocab_size=400)
    assert prepare(tmp_path, out="small").manifest.settings.vocab_size == 400


def test_weights_repeat_and_thin_out_corpora(tmp_path):
    files = [tmp_path / f"{number}.csv" for number in range(3)]
    for file, pairs in zip(files, (PAIRS[:100], PAIRS[100:300], [("a b", "c d")]), strict=True):
        file.write_bytes(table(pairs))
    flags = {"src": "de", "tgt": "en", "train": files[:2], "valid": files[2]}
    counts = Counter(vat.prepare(out=tmp_path / "data", weights=[3, 0.5], **flags).rows("train"))
    assert [counts[pair] for pair in PAIRS[:100]] == [3] * 100
    assert sum(counts[pair] for pair in PAIRS[100:300]) == 100
    with pytest.raises(UserError, match="one number for each of the 2"):
        vat.prepare(out=tmp_path / "other", weights=2, **flags)


def test_a_slip_is_refused_with_its_line_or_dropped_or_kept(tmp_path):
    sources, targets = zip(*PAIRS, strict=True)
    slipped = [*PAIRS[:300], *zip(sources[300:], targets[301:], strict=False)]
    with pytest.raises(UserError, match=r"c\.tmx:(29|30|31)\d: .* --misaligned drop"):
        prepare(tmp_path, slipped)
    assert not (tmp_path / "data").exists()
    dropped = prepare(tmp_path, slipped, misaligned="drop")
    assert len(set(dropped.rows("train")) - set(PAIRS)) < 10 < dropped.manifest.pairs["train"]
    assert len(prepare(tmp_path, slipped, out="kept", misaligned="keep").manifest.doubts) == 1


def test_dropping_a_large_share_stops_with_the_cause(tmp_path):
    with pytest.raises(UserError, match=r"\d\d% of the pairs would be dropped, most as too_long"):
        prepare(tmp_path, max_length=9)
    assert prepare(tmp_path, max_length=9, max_dropped=1).manifest.dropped["too_long"] > 200


def test_the_summary_shows_lengths_and_three_pairs(tmp_path, capsys):
    (file := tmp_path / "c.csv").write_bytes(table(PAIRS))
    arguments = ["--src", "deu", "--tgt", "en-US", "--train", str(file)]
    assert main(["prepare", *arguments, "--out", str(tmp_path / "data")]) == 0
    out = capsys.readouterr().out
    assert "dropped: empty 0" in out and "characters" in out
    assert sum(f"  deu: {source}\n  en-US: {target}\n" in out for source, target in PAIRS) == 3


def test_chinese_keeps_its_pairs(corpora, tmp_path):
    data = vat.prepare(src="zh", tgt="en", train=corpora / "wmt/scripts/zh-en", out=tmp_path / "x")
    assert sum(data.manifest.dropped.values()) < 0.03 * data.manifest.pairs["train"]


def test_workers_give_the_same_files_as_one_process(tmp_path, monkeypatch):
    monkeypatch.setattr(split_writer, "_BATCH_ROWS", 50)
    monkeypatch.setattr(subword_folder, "_BATCH_LINES", 50)
    found = []
    for cores in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        data = prepare(tmp_path, out=cores)
        found.append((data.manifest.bin_sha256, splits(data)))
    assert found[0] == found[1]
