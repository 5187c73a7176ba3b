import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.corpora.synthetic import sentence_pair
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.text.subwords import KINDS, RESERVED, learn_subwords, squeeze_spaces


def corpus():
    rng = random.Random(0)
    for _ in range(300):
        yield from zip(sentence_pair(rng), ("de", "en"), strict=True)


@pytest.fixture(scope="module", params=KINDS)
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "subwords"
    return learn_subwords(corpus, folder, kind=request.param, size=400, src="de", tgt="en")


TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("▁@ \t\x85<>"))


@given(TEXT)
def test_no_character_is_lost(model, line):
    pieces = model.encode(line, "en")
    assert set(pieces) <= set(model.vocabulary()) - set(RESERVED)
    assert " ".join(pieces).split() == pieces
    decoded = model.decode(pieces, "en")
    if type(model).__name__ == "SentencePieces":
        assert decoded == squeeze_spaces(line)
    else:  # Moses may move spaces
        assert "".join(decoded.split()) == "".join(line.split())


@pytest.mark.parametrize("line", ['The dog\'s café (漢字) costs 5, "really" 🙂.', "Tom & Jerry"])
def test_ordinary_text_comes_back_exactly(model, line):
    assert model.decode(model.encode(line, "en"), "en") == line


def test_reserved_symbols_come_first_and_never_from_or_into_text(model):
    assert tuple(model.vocabulary()[: len(RESERVED)]) == RESERVED
    pieces = model.encode("<bt> <unk> </s> <0x0A>", "en")
    assert model.decode(pieces, "en").replace(" ", "") == "<bt><unk></s><0x0A>"
    assert model.decode(["<bt>", *model.encode("dog", "en"), "<unk>", "</s>"], "en") == "dog"


def test_stray_bytes_decode_to_one_valid_line(model):
    assert model.decode(["<0x61>", "<0x0A>", "<0xFF>"], "en") == "a \ufffd"


def test_too_small_a_vocabulary_is_explained(tmp_path):
    with pytest.raises(UserError, match=r"--vocab-size 100 is too small.* need \d+"):
        learn_subwords(corpus, tmp_path / "m", kind=KINDS[0], size=100, src="de", tgt="en")
