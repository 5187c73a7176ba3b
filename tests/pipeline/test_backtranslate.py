import random

import pytest
from fairseq.data import Dictionary
from fairseq.data.data_utils import load_indexed_dataset

from tests.records import stored
from vat_nmt_plugin.corpora.plain import write_lines
from vat_nmt_plugin.corpora.synthetic import sentence_pair
from vat_nmt_plugin.decoding import shards
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.evaluation.metrics import bleu
from vat_nmt_plugin.pipeline import backtranslate as pipeline
from vat_nmt_plugin.pipeline.prepare import prepare
from vat_nmt_plugin.pipeline.translate import Translator
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.text.word_order import roughen

RNG = random.Random(7)
NEW = dict(sentence_pair(RNG) for _ in range(60))


@pytest.fixture(scope="module")
def base(data, tmp_path_factory):
    """en-de data, for which the shared de-en run is a reverse model."""
    folder = tmp_path_factory.mktemp("en-de")
    valid, test = (str(data.path / "text" / split) for split in ("valid", "test"))
    prepare(src="en", tgt="de", train=valid, valid=test, out=folder / "data", vocab_size=500)
    return DataFolder(folder / "data")


@pytest.fixture
def go(base, run, tmp_path):
    leaks = [base.lines("train", "de")[0].upper(), base.lines("valid", "de")[0].replace(".", " .")]
    write_lines(tmp_path / "mono", [*leaks, "", *NEW, next(iter(NEW))])

    def go(name, data=base, **options):
        options = {"model": run.path, "shard_lines": 25} | options
        pipeline.backtranslate(data.path, [tmp_path / "mono"], tmp_path / name, **options)
        return DataFolder(tmp_path / name)

    return go


def tagged(data):
    dictionary = Dictionary.load(str(data.dictionary("en")))
    sources = load_indexed_dataset(str(data.bin / "train.en-de.en"), dictionary)
    return [dictionary[int(sources[index][0])] == "<bt>" for index in range(len(sources))]


def test_real_pairs_then_tagged_translations_of_the_new_lines_only(go, base):
    mixed = go("mixed")
    real, counts = list(base.rows("train")), stored(mixed)["synthetic"]["monolingual"]
    rows = list(mixed.rows("train"))
    sources, targets = zip(*rows[len(real) :], strict=True)
    assert rows[: len(real)] == real and list(targets) == list(NEW)
    assert bleu(sources, list(NEW.values())).score > 85
    assert tagged(mixed) == [False] * len(real) + [True] * len(NEW)
    assert [counts[key] for key in ("in_training", "in_held_out", "empty", "duplicate")] == [1] * 4
    for name in ("dict.en.txt", "valid.en-de.de.bin"):
        assert (mixed.bin / name).read_bytes() == (base.bin / name).read_bytes()
    assert stored(go("mixed")) == stored(mixed)


def test_a_stated_ratio_and_a_second_round(go, base):
    real = base.real_pair_count()
    first = go("first", ratio=0.5, upsample=2)
    assert tagged(first) == [False] * 2 * real + [True] * real
    second = go("second", first, tag=False)
    assert tagged(second) == [False] * (real + len(NEW))
    assert stored(second)["synthetic"]["round"] == 2
    with pytest.raises(UserError, match=r"60 usable lines, but --ratio 2 needs 86"):
        go("third", ratio=2)
    assert stored(go("third", ratio=1))["synthetic"]["ratio"] == 1


@pytest.mark.parametrize("engine", ["ctranslate2", "fairseq"])
@pytest.mark.parametrize("method", ["sampling", "topk", "noised-beam"])
def test_seeded_shards_resume_after_a_kill_with_the_same_result(go, monkeypatch, method, engine):
    translate_shard, done = shards._translate_shard, []
    monkeypatch.setattr(shards, "_translator", lambda model: Translator(model, engine=engine))
    whole, other = go("whole", method=method), go("other", method=method, seed=2)

    def dies_in_the_second_shard(*arguments):
        done.append(arguments[1].stem)
        if len(done) == 2:
            raise KeyboardInterrupt
        translate_shard(*arguments)

    monkeypatch.setattr(shards, "_translate_shard", dies_in_the_second_shard)
    with pytest.raises(KeyboardInterrupt):
        go("resumed", method=method)
    with pytest.raises(UserError, match="work done with other input or settings"):
        go("resumed", method=method, seed=3)
    assert stored(go("resumed", method=method)) == stored(whole)
    assert [int(shard) for shard in done] == [0, 1, 1, 2]
    assert other.lines("train", "en") != whole.lines("train", "en")


def test_the_direction_is_checked(go, data, tmp_path):
    with pytest.raises(UserError, match=r"translates de-en, but .* needs en-de"):
        go("out", data)
    assert [path.name for path in tmp_path.iterdir()] == ["mono"]


def test_noised_beam_noise():
    words = [str(number) for number in range(5000)]
    noised = roughen(" ".join(words), random.Random(1)).split()
    kept = [int(word) for word in noised if word != "_"]
    assert len(noised) == pytest.approx(4500, abs=80) and len(kept) == pytest.approx(4050, abs=90)
    assert 0 < max(abs(kept.index(n) - rank) for rank, n in enumerate(sorted(kept))) <= 3
