import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.text.unicode_form import Alphabet, canonical


@pytest.mark.parametrize(
    "variant",
    [
        "Mu\u0308he finden",
        "Mü\xadhe ﬁnden",
        "\u200eMühe \u202afinden\u202c",
        "M\u200bühe fin\u200dden",
    ],
)
def test_variants_have_one_form(variant):
    assert canonical(variant) == "Mühe finden"


@pytest.mark.parametrize("text", ["x² ½ ™", "می\u200cخواهم", "क्\u200dष", "👩\u200d👩\u200d👧 ❤️ 1️⃣"])
def test_what_carries_meaning_stays(text):
    assert canonical(text) == text


@given(st.text())
def test_the_form_is_final_and_the_same_for_decomposed_text(text):
    form = canonical(text)
    assert canonical(form) == form == canonical(unicodedata.normalize("NFD", text))


def test_a_model_trained_on_decomposed_text_gets_that():
    assert Alphabet(["▁fu\u0308r", "u", "\u0308"]).spell("für") == "fu\u0308r"
    assert Alphabet(["▁für", "ü"]).spell("für") == "für"
