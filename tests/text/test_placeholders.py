from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.text.placeholders import SIGN, mask, passing_through, with_signs


def knows(character):
    return character.isascii() or character in "äöüß€请发邮件到联系访问了解"


@pytest.mark.parametrize(
    ("line", "text", "hidden"),
    [
        ("Ein Hund für 5 €.", "Ein Hund für 5 €.", []),
        ("Siehe https://a.example/x?y=1.", "Siehe _.", ["https://a.example/x?y=1"]),
        ("An a.b@c.example, toll😂 👍🏽 ja", "An _, toll _ ja", ["a.b@c.example", "😂 👍🏽"]),
        ("Beyoncé sagt „Привет мир“", "Beyoncé sagt „ _“", ["Привет мир"]),
        ("请发邮件到a@b.cn联系", "请发邮件到 _ 联系", ["a@b.cn"]),
        ("请访问https://a.cn，了解", "请访问 _，了解", ["https://a.cn"]),
        ("geht´s bei 20°C", "geht´s bei 20 _ C", ["°"]),
        (f"x {SIGN} y", "x _ y", [SIGN]),
    ],
)
def test_what_is_hidden(line, text, hidden):
    masked = mask(line, knows)
    assert (masked.text.replace(SIGN, "_"), [x.text for x in masked.hidden]) == (text, hidden)


@given(st.text(f"ab 12.,@:/w😂я{SIGN}", max_size=40), st.integers(0, 3))
def test_nothing_hidden_is_lost_whatever_the_model_writes(line, signs):
    masked = mask(line, knows, {"121"})
    assert masked.restore(masked.text) == " ".join(line.split())
    restored = masked.restore(f"x {SIGN} " * signs)
    assert all(item.text in restored for item in masked.hidden)
    assert restored.count(SIGN) == line.count(SIGN)


def test_numbers_are_hidden_only_where_the_model_lost_them():
    asked = []

    def translate(lines):
        asked.extend(lines)
        return [
            x.replace("1.000", "1,000").replace("4711", "41").replace("12", "twelve") for x in lines
        ]

    lines = ["1.000 und 12", "Nummer 4711 von 1.000", "😂"]
    assert passing_through(translate, lines, knows) == [
        "1,000 und twelve",
        "Nummer 4711 von 1,000",
        "😂",
    ]
    assert asked == [*lines[:2], "", f"Nummer {SIGN} von 1.000"]


@given(st.integers())
def test_training_pairs_get_as_many_signs_on_each_side(seed):
    source, target = with_signs("Anna sieht 2 Hunde", "Anna sees 2 big dogs", Random(seed))
    assert 1 <= source.count(SIGN) == target.count(SIGN) <= 3
    assert [word in source for word in ("Anna", "2")] == [word in target for word in ("Anna", "2")]


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("1.500.000 um 20:00", "1.5 million at 8 p.m."),
        ("am 12.03.2020, 100 Mal", "on March 12, 2020, a hundred times"),
        ("2021 300", "٢٠٢١، ٣٠٠"),
    ],
)
def test_a_rightly_rewritten_number_stays(source, translation):
    def translate(lines):
        return [line if SIGN in line else translation for line in lines]

    assert passing_through(translate, [source], knows) == [translation]
