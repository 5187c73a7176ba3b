import pytest
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.text.items import find_items
from vat_nmt_plugin.text.sentences import split_line


def split(line, lang="de", longest=1000):
    return split_line(line, find_items(line), lang, lambda text: len(text) <= longest)


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("de", ["Er kommt am 3. Oktober.", "Dr. Weber z. B. nicht!", "Warum?"]),
        ("de", ["Der 2. Hund kostet 3.50 €.", "Siehe www.example.org/a.b dazu."]),
        ("de", ["ein hund rennt.", "eine katze schläft."]),
        ("en", ["Mr. Smith lives in the U.S. with us.", "He is 5."]),
        ("ru", ["Это кот.", "А это пёс!"]),
        ("zh-CN", ["你好。", "今天下雨！", "真的吗？"]),
        ("jpn", ["猫がいる。", "犬もいる。"]),
        ("hi", ["यह घर है।", "वह पेड़ है।"]),
    ],
)
def test_sentences_on_paper(lang, sentences):
    space = "" if lang in ("zh-CN", "jpn") else " "
    assert [segment.text for segment in split(space.join(sentences), lang).segments] == sentences


@given(st.text("Ab cd.!?,3\t<b></b>%s„“😂你。", max_size=80), st.integers(5, 80))
def test_segments_and_gaps_make_up_the_line(line, longest):
    segments, gaps = split(line, longest=longest)
    texts = [*(segment.text for segment in segments), ""]
    assert "".join(gap + text for gap, text in zip(gaps, texts, strict=True)) == line


def test_a_long_sentence_is_cut_at_a_clause_and_else_between_words():
    line = "Der große Hund rennt über die Wiese, während die Katze schläft."
    assert [x.text for x in split(line, longest=40).segments] == [line[:36], line[37:]]
    parts = [segment.text for segment in split(line, longest=12).segments]
    assert " ".join(parts) == line and max(map(len, parts)) <= 12
