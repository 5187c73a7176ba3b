import pickle
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.processes import finish, start
from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.corpora.word_lists import read_word_lists
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.text.keyboards import neighbours
from vat_nmt_plugin.text.noise import KINDS, Noise
from vat_nmt_plugin.text.words import characters, words_and_gaps

LEXICON = {"dog": ["dgo", "dog"], "straße": ["strasse"]}
AWKWARD = st.sampled_from(
    [*" \t\u2028\x85.'ßİǅ٣½漢", "e\u0301", "नमस्ते", "👩‍👩‍👧", "Dog", " ", "www.a.b"]
)
LINE = st.lists(AWKWARD | st.characters(exclude_characters="\n", exclude_categories=["Cs"])).map(
    "".join
)


def noised(kind, line, rate=1.0, seed=1, lang="en"):
    return Noise(kind, rate, seed=seed, lang=lang, lexicon=LEXICON)(line)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "join"])
@given(lines=st.lists(LINE, max_size=3), rate=st.sampled_from([0.3, 1]), seed=st.integers())
def test_seeded_line_for_line_and_counted_on_any_text(kind, lines, rate, seed):
    noise, twin = (Noise(kind, rate, seed=seed, lang="de", lexicon=LEXICON) for _ in range(2))
    result = list(noise.apply(lines))
    assert result == list(twin.apply(lines)) and not any("\n" in line for line in result)
    assert noise.changes.changed_lines == sum(a != b for a, b in zip(lines, result, strict=True))
    words = [word for line in lines for word in words_and_gaps(line)[::2] if word]
    assert noise.changes.words == len(words)
    assert [noised(kind, line, rate=0) for line in lines] == lines


@pytest.mark.parametrize(
    "kind, line, expected",
    [
        ("upper", "Die Straße", "DIE STRASSE"),
        ("lower", "Der  HUND", "der  hund"),
        ("title", "the (dOG) isn't", "The (Dog) Isn't"),
        ("punctuation", "„Ja“, - (-3.5) www.a.b/c 4!", "Ja -3.5 www.a.b/c 4"),
        ("diacritics", "Été fu\u0308r नमस्ते 한", "Ete fur नमस्ते 한"),
        ("digraphs", "Über GRÜN Fu\u0308ße é www.ä.de", "Ueber GRUEN Fuesse é www.ä.de"),
        ("lost-space", "ein Hund, der 3 4 mal\tbellt", "einHund,der 3 4 mal\tbellt"),
        ("look-alike", "man 10", "m\u0430n 10"),
        ("swap", "the (word), 1234", "the (wrod), 1234"),
        ("natural", "DOG, Straße cat", "DGO, Strasse cat"),
        ("word-swap", "a b c d e", "b a d c e"),
        ("word-repeat", "a b", "a a b b"),
        ("typo", "٣ 42 https://a.b/c", "٣ 42 https://a.b/c"),
    ],
)
def test_on_paper(kind, line, expected):
    assert noised(kind, line) == expected


@pytest.mark.parametrize(
    "kind, expected", [("upper", "İÇİN ILIK"), ("lower", "için ılık"), ("title", "İçin Ilık")]
)
def test_turkish_keeps_its_dots(kind, expected):
    assert noised(kind, "için ILIK", lang="tr") == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickled_noise_goes_on_as_the_original_does(kind):
    noise = Noise(kind, 0.5, seed=1, lang="de", lexicon=LEXICON)
    lines = ["Die Straße, die für den Hund zu groß ist."] * 5
    assert list(pickle.loads(pickle.dumps(noise)).apply(lines)) == list(noise.apply(lines))


@pytest.mark.parametrize("word", ["Haustür", unicodedata.normalize("NFD", "éléphant"), "собака"])
@given(seed=st.integers())
def test_each_misspelling_is_what_its_name_says(word, seed):
    clean = characters(word)
    made = {kind: characters(noised(kind, word, seed=seed, lang="de")) for kind in KINDS[:7]}
    assert clean not in made.values()
    assert [len(made[k]) - len(clean) for k in ("insert", "delete", "substitute")] == [1, -1, 0]
    assert sum(a != b for a, b in zip(clean, made["substitute"], strict=True)) == 1
    for kind in ("swap", "middle-shuffle", "shuffle"):
        assert Counter(made[kind]) == Counter(clean)
        assert kind == "shuffle" or (made[kind][0], made[kind][-1]) == (clean[0], clean[-1])


@pytest.mark.parametrize("lang, near", [("en", "ASX"), ("de", "GHTU"), ("fr", "AEQS")])
def test_keyboards(lang, near):
    assert {noised("keyboard", "Z", seed=seed, lang=lang) for seed in range(50)} == set(near)


@pytest.mark.parametrize("lang", ["en", "de", "fr"])
def test_keyboards_agree_with_published_neighbours(corpora, lang):
    published = read_word_lists(corpora / f"noisy/typos/{lang}.key")
    pairs = [(key, other) for key, others in neighbours(lang).items() for other in others]
    assert sum(other in published.get(key, ()) for key, other in pairs) > 0.85 * len(pairs)


@pytest.mark.parametrize("kind", ["typo", "word-drop", "emoji", "url"])
def test_the_rate_is_the_share_of_words_changed(kind):
    noise = Noise(kind, 0.1, seed=1)
    words = " ".join(noise.apply(["word " * 20] * 500)).split()
    assert noise.changes.changed_words == pytest.approx(1000, abs=90)
    unchanged = words.count("word")
    assert noise.changes.changed_words in (10_000 - unchanged, len(words) - unchanged)


def test_real_misspellings(corpora):
    noise = Noise("natural", 1, seed=1, lexicon=read_word_lists(corpora / "noisy/typos/en.natural"))
    list(noise.apply(read_lines(corpora / "multi30k/task1/val.en")))
    assert noise.changes.changed_words > noise.changes.words / 2


@pytest.mark.parametrize(
    "kind, options, message",
    [
        ("typo", {"rate": 10}, "from 0 to 1"),
        ("keyboard", {"lang": "zh"}, "no keyboard layout"),
        ("natural", {}, "needs --lexicon"),
        ("tpyo", {}, "choose from typo"),
    ],
)
def test_refusals(kind, options, message):
    with pytest.raises(UserError, match=message):
        Noise(kind, seed=1, **options)


def test_the_filter_is_light_and_reports_its_changes():
    process = start(
        "python", "-X", "importtime", "-m", "vat_nmt_plugin", "noise", "--kind", "upper"
    )
    out, err = finish(process, "\ufeffa\x85b 1\r\n\r\nC".encode())
    assert out == "A\x85B 1\n\nC\n" and "torch" not in err and "numpy" not in err
    assert err.endswith("upper: changed 2 of 4 words, in 1 of 3 lines\n")
