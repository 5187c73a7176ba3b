import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vat_nmt_plugin.corpora.synthetic import sentence_pair
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.text.moses_tokens import moses_tokens, tokenize
from vat_nmt_plugin.text.subword_folder import learn_subwords, load_subwords
from vat_nmt_plugin.text.subwords import KINDS, RESERVED, squeeze_spaces


def corpus(lang):
    rng = random.Random(0)
    return [
        *(getattr(sentence_pair(rng), lang) for _ in range(300)),
        '(It\'s a@b, ￭x￭ "no").',
        "Tom",
    ]


@pytest.fixture(scope="module", params=KINDS)
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "subwords"
    return learn_subwords(corpus, folder, kind=request.param, size=400, src="de", tgt="en")


TRICKY = st.sampled_from([*"▁@￭ \t\x85<>.,'\"(-5aB²", " ", "Mr.", "No.", "DOTMULTI", "dog"])
CHARACTERS = st.characters(exclude_categories=["Cs", "Cc"])
TEXT = st.lists(TRICKY | TRICKY | CHARACTERS, max_size=25).map("".join)


@given(TEXT)
@settings(max_examples=300)
def test_any_text_comes_back_exactly(model, line):
    pieces = model.encode(line, "en")
    assert set(pieces) <= set(model.vocabulary()) - set(RESERVED)
    assert " ".join(pieces).split() == pieces
    assert model.decode(pieces, "en") == squeeze_spaces(line)
    assert [p for unit in model.units(line, "en") for p in model.split(unit, "en")] == pieces


@pytest.mark.parametrize(
    "line", ["foo@@ bar @@ @@x", "x² + 5 , 👩‍👩‍👧!", 'Tom &amp; " Jerry\'s " ...']
)
def test_known_traps(model, line):
    assert model.decode(model.encode(line, "en"), "en") == line


@given(TEXT | st.text(" .,'a5AÄ×\x01"), st.sampled_from(["en", "de", "fr"]))
@settings(max_examples=600)
def test_cached_moses_tokens_equal_sacremoses(line, lang):
    assert moses_tokens(line, lang, split_last_stop=False) == tokenize(line, lang, escape=True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "steps, seen, back",
    [
        ({"normalize": True}, 'The dog\'s "Cat"!', 'The dog\'s "Cat"!'),
        ({"case": "lower"}, "the dog's „cat“!", "the dog's „cat“!"),
        (
            {"moses": True, "normalize": True},
            "The dog &apos;s &quot; Cat &quot; !",
            'The dog\'s "Cat"!',
        ),
        (
            {"case": "true", "normalize": True},
            "the dog &apos;s &quot; cat &quot; !",
            'The dog\'s "cat"!',
        ),
    ],
)
def test_preprocessing_for_papers(tmp_path, kind, steps, seen, back):
    learn_subwords(corpus, tmp_path, kind=kind, size=400, src="de", tgt="en", **steps)
    model, line = load_subwords(tmp_path), "The dog's „Cat“!"
    assert model.preprocessing.forward(line, "en") == seen
    assert model.decode(model.encode(line, "en"), "en") == back


def test_reserved_symbols_come_first_and_never_from_or_into_text(model):
    assert tuple(model.vocabulary()[: len(RESERVED)]) == RESERVED
    pieces = model.encode("<bt> <unk> </s> <0x0A>", "en")
    assert model.decode(pieces, "en") == "<bt> <unk> </s> <0x0A>"
    assert model.decode(["<bt>", *model.encode("dog", "en"), "<unk>", "</s>"], "en") == "dog"


def test_stray_bytes_decode_to_one_valid_line(model):
    assert model.decode(["<0x61>", "<0x0A>", "<0xFF>"], "en") == "a \ufffd"


def test_too_small_a_vocabulary_is_explained(tmp_path):
    with pytest.raises(UserError, match=r"--vocab-size 100 is too small.* need \d+"):
        learn_subwords(corpus, tmp_path / "m", kind=KINDS[0], size=100, src="de", tgt="en")


def test_pieces_that_touch_the_next_word_are_used_whole(tmp_path):
    options = {"kind": "subword-nmt", "size": 50, "src": "fr", "tgt": "en"}
    model = learn_subwords(lambda _: ["l'eau qu'il boit"] * 9, tmp_path, **options)
    assert model.encode("qu'il", "fr") == ["qu'@@", "il"]
