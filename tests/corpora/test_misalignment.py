import random

import pytest

from vat_nmt_plugin.corpora.misalignment import misaligned_stretches
from vat_nmt_plugin.corpora.plain import read_parallel
from vat_nmt_plugin.corpora.spool import Spool

REAL = [
    ("multi30k/task1/val", "de", "en"),
    ("wmt/scripts/zh-en", "zh", "en"),
    ("wmt/scripts/ru-en", "ru", "en"),
    ("americasnlp/es-shp/train", "es", "shp"),
]


@pytest.fixture(params=REAL, ids=lambda case: case[0])
def corpus(request, corpora, tmp_path):
    """Its pairs, and a function that finds the serious stretches in a version of them."""
    name, src, tgt = request.param

    def serious(rows):
        rows = Spool(rows, tmp_path)
        return [x for x in misaligned_stretches(rows, src, tgt) if x.is_serious(len(rows))]

    return list(read_parallel(corpora / f"{name}.{src}", corpora / f"{name}.{tgt}")), serious


def slipped(pairs, start, end):
    sources, targets = map(list, zip(*pairs, strict=True))
    targets.insert(end, targets.pop(start))
    return zip(sources, targets, strict=True)


def test_a_sound_corpus_passes(corpus):
    pairs, serious = corpus
    assert not serious(pairs)


def test_a_slip_is_found_where_it_begins(corpus):
    pairs, serious = corpus
    middle = len(pairs) * 2 // 3
    assert serious(slipped(pairs, middle, len(pairs)))[0].start == pytest.approx(middle, abs=50)


def test_a_short_slip_is_not_serious(corpus):
    pairs, serious = corpus
    assert not serious(slipped(pairs, 300, 340))


def test_swapped_sides_are_found_where_they_begin(corpus):
    pairs, serious = corpus
    (found,) = serious([*pairs[:400], *(pair[::-1] for pair in pairs[400:])])
    assert found.start == pytest.approx(400, abs=20) and "swapped" in found.cause


def test_a_shuffled_side_is_found(corpus):
    pairs, serious = corpus
    sources, targets = map(list, zip(*pairs, strict=True))
    random.Random(1).shuffle(targets)
    assert serious(zip(sources, targets, strict=True))[0].start == 0
