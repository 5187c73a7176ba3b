from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.text.items import find_items
from vat_nmt_plugin.text.numbers import find_numbers
from vat_nmt_plugin.text.placeholders import SIGN, with_signs


@pytest.mark.parametrize(
    ("line", "items"),
    [
        ("Ein Hund, z. B. der da: „Rex“.", []),
        (
            "Siehe https://a.example/x?y=1, a.b@c.example.",
            ["https://a.example/x?y=1", "a.b@c.example"],
        ),
        ("请访问https://a.cn，了解", ["https://a.cn"]),
        ("Auf example.org für 3,50 € um 20:15", ["example.org", "3,50 €", "20:15"]),
        ("%s hat %1$d von {count} in ${HOME}", ["%s", "%1$d", "{count}", "${HOME}"]),
        ('<a href="x y">Hier</a> und **da**', ['<a href="x y">', "</a>", "**", "**"]),
        ("@anna mag #montag 👍🏽", ["@anna", "#montag", "👍🏽"]),
        ("Öffnen@action:button", ["@action:button"]),
        ("Ruf get_user() in /usr/bin mit AB-123 auf", ["get_user()", "/usr/bin", "AB-123"]),
    ],
)
def test_items_on_paper(line, items):
    assert [item.text for item in find_items(line)] == items


@given(st.text("ab 12.,@:/w<>{}%s*`😂", max_size=60))
def test_items_are_in_order_and_apart(line):
    end = 0
    for item in find_items(line):
        assert end <= item.start and line[item.start : item.end] == item.text
        end = item.end


@pytest.mark.parametrize(
    ("german", "english", "same"),
    [
        ("3,5", "3.5", True),
        ("1.000", "1,000", True),
        ("1.500.000", "1.5 million", True),
        ("20:00", "8 p.m.", True),
        ("2021", "٢٠٢١", True),
        ("3,5", "35", False),
        ("-4", "4", False),
        ("4711", "471", False),
    ],
)
def test_a_number_may_be_rewritten_but_not_changed(german, english, same):
    (ours,), (theirs,) = find_numbers(german, "de"), find_numbers(english, "en")
    assert bool(ours.readings & theirs.readings) == same


@given(st.integers())
def test_training_pairs_get_as_many_signs_on_each_side(seed):
    source, target = with_signs("Anna sieht 2 Hunde", "Anna sees 2 big dogs", Random(seed))
    assert 1 <= source.count(SIGN) == target.count(SIGN) <= 3
    assert [word in source for word in ("Anna", "2")] == [word in target for word in ("Anna", "2")]
