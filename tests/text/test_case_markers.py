import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vat_nmt_plugin.text.case_markers import mark, restore
from vat_nmt_plugin.text.subword_folder import learn_subwords
from vat_nmt_plugin.text.subwords import KINDS, squeeze_spaces

TEXT = st.text("aAbB ßẞİıiIΣσςǅǆǄ1.'-\"<>é\u0301中", max_size=30) | st.text(max_size=20)


def spelt(text):
    return [piece for marker, words in mark(text) for piece in (marker, *words.split()) if piece]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Ein Hund läuft.", "<title> ein <title> hund läuft."),
        ("A DOG RUNS 3 KM.", "<upper> a dog runs 3 km."),
        ("the USA and I", "the <upper> usa <lower> and <title> i"),
        ('NATO "Staaten"', '<upper> nato <title> "staaten"'),
        ("iPhone T-Shirt", "iPhone <title> t-Shirt"),
    ],
)
def test_markers(text, pieces):
    assert spelt(text) == pieces.split()


@settings(max_examples=500)
@given(TEXT)
@example("<Title>")
def test_nothing_is_lost(text):
    # As in a subword model, no piece of text is a marker, even if the text spells one.
    pieces = [x for marker, words in mark(text) for x in (marker, f" {words}") if x]
    assert restore(pieces, lambda parts: "".join(parts).strip()) == squeeze_spaces(text)


@pytest.fixture(scope="module", params=KINDS)
def model(request, tmp_path_factory):
    lines = ["Ein Hund läuft.", "Der HUND, ein Tier, bellt.", "A dog runs."] * 3
    lines += ["Eine Hundeleine, Hunde, e leine.", "Dogs run, runner ds ru ns."]
    size = 320 if request.param == "sentencepiece" else 20
    options = {"kind": request.param, "size": size, "src": "de", "tgt": "en", "case": "markers"}
    return learn_subwords(lambda _: lines, tmp_path_factory.mktemp("model"), **options)


@given(text=TEXT.filter(str.isprintable))
@example(text="<Title>")
@example(text="<title> Ein <UPPER> Dr. Hund. U.S. dog.")
def test_subwords_lose_nothing_and_split_alike_word_by_word(model, text):
    pieces = model.encode(text, "de")
    assert model.decode(pieces, "de") == squeeze_spaces(text)
    assert pieces == model.encode_by_words(text, "de")


def test_case_changes_the_markers_alone(model):
    line = "Ein Hund läuft."
    assert model.encode(line.upper(), "de") == ["<upper>", *model.encode(line.lower(), "de")]
    assert [x for x in model.encode(line, "de") if x != "<title>"] == model.encode(
        line.lower(), "de"
    )


def test_halves_spell_the_same_text(model):
    halves = {piece: model.halves(piece) for piece in model.vocabulary()}
    assert sum(map(len, halves.values())) > 0 and not halves["<title>"] and not halves["<0x41>"]
    for piece, pairs in halves.items():
        context = model.encode("ein", "de")
        for pair in pairs:
            texts = (model.decode([*context, *x, *context], "de") for x in ([piece], pair))
            assert len(set(texts)) == 1
