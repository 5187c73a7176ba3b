"""From a raw line to a model and back, with models that misbehave in known ways."""

import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.text.toy_model import ToyModel, translate
from vat_nmt_plugin.text.glossary import Glossary
from vat_nmt_plugin.text.path import TextPath
from vat_nmt_plugin.text.placeholders import SIGN

SPOILERS = {
    "sound": str,
    "garbles numbers": lambda text: re.sub(r"\d{3,}", "99", text),
    "keeps only its words": lambda text: " ".join(re.findall("the|dog|sees|ball", text.lower())),
    "says one thing": lambda _: f"A man with 7 {SIGN} hats.",
    "says nothing": lambda _: "",
}
ITEMS = ("4711", "3,50 €", "%s", "{name}", "@anna", "a.b@c.example", "AB-123", "😂", "<br/>")


def test_a_paragraph_keeps_its_sentences_and_its_spacing():
    model = ToyModel()
    line = "  - Der Hund schläft.  Der Ball!\tDer Hund schläft. "
    assert translate(line, model) == "  - The dog sleeps.  The ball!\tThe dog sleeps. "
    assert model.asked == ["Der Hund schläft.", "Der Ball!"]


def test_sentences_get_the_spacing_of_the_target_language():
    assert translate("你好。你好。", ToyModel(lambda _: "Hello.", src="zh")) == "Hello. Hello."
    assert translate("Der Hund. Der Ball.", ToyModel(lambda _: "好。", tgt="zh")) == "好。好。"


@pytest.mark.parametrize(
    "line", ["", " ", "42", "***", "00:01:02,500 --> 00:01:04,000", "\u200b", "<br/>", "😂 %s"]
)
def test_a_line_without_words_comes_back_as_it_is(line):
    model = ToyModel(SPOILERS["says one thing"])
    assert (translate(line, model), model.asked) == (line, [])


@pytest.mark.parametrize("spoiler", SPOILERS)
@given(
    words=st.permutations(["Der", "Hund", "sieht", "den", "Ball", *ITEMS]),
    length=st.integers(1, 14),
    signs=st.booleans(),
)
def test_every_item_survives_whatever_the_model_writes(spoiler, words, length, signs):
    output = translate(" ".join(words[:length]), ToyModel(SPOILERS[spoiler], copies_signs=signs))
    wanted = Counter(word for word in words[:length] if word in ITEMS)
    assert Counter(re.findall("|".join(map(re.escape, ITEMS)), output)) == wanted
    assert SIGN not in output and "99" not in output


@pytest.mark.parametrize(
    ("written", "rewritten"), [("3,5", "3.5"), ("2", "two"), ("1.000", "1,000")]
)
def test_a_rightly_rewritten_number_stays(written, rewritten):
    model = ToyModel(lambda text: text.replace(written, rewritten))
    assert translate(f"Der Hund sieht {written} Hunde.", model) == f"The dog sees {rewritten} dogs."


def test_a_garbled_number_is_repaired_in_its_place():
    model = ToyModel(SPOILERS["garbles numbers"])
    assert translate("Der Hund sieht 4711 Hunde.", model) == "The dog sees 4711 dogs."


def test_two_numbers_never_run_together():
    model = ToyModel(lambda _: "The dog sees.")
    assert translate("Der Hund sieht 470 und 490.", model) == "The dog sees 470 490."


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Der Hund hat einen <b>roten Ball</b> gesehen.", "The dog has seen a <b>red ball</b>."),
        ("Der Hund hat den Ball <i>gesehen</i>.", "The dog has <i>seen</i> the ball."),
        ("<a>Der <b>Hund</b></a> schläft.", "<a>The <b>dog</b></a> sleeps."),
        ("<b>Der Hund schläft. Der Ball.</b>", "<b>The dog sleeps. The ball.</b>"),
        ("Der **Hund** sieht den [Ball](a.html).", "The **dog** sees the [ball](a.html)."),
        ("@anna Der Hund schläft https://a.example", "@anna The dog sleeps https://a.example"),
    ],
)
def test_marks_go_where_their_words_went(line, expected):
    assert translate(line) == expected


def test_a_glossary_is_obeyed_also_by_a_model_that_cannot_copy():
    glossary = Glossary({"roten ball": "cherry sphere", "Rex": ""}, "de", "en")
    model = ToyModel(lambda text: text.replace("Rex", "king"))
    assert translate("Rex sieht den roten Ball.", model, glossary) == "Rex sees the cherry sphere."


def test_the_best_lines_combine_their_sentences_by_score():
    (found,) = TextPath(ToyModel()).translate(["Der Hund schläft. Der Hund!"], nbest=3)
    assert [score for _, score in found] == [-1, -1.5, -1.5]
    assert found[0].text == "The dog sleeps. The dog!"
    assert all(text.count("hound") == 1 for text, _ in found[1:])


@given(st.text(max_size=60))
def test_any_line_gives_one_line(line):
    assert len(translate(line.replace("\n", " ")).splitlines()) <= 1
