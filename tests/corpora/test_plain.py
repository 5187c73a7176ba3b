import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.corpora.plain import MAX_LINE_BYTES, decode_lines, read_lines, read_parallel
from vat_nmt_plugin.errors import UserError

LINES = st.lists(
    st.text("aä漢 \t\r\x0b\x0c\x1c\x85\u2028\u2029").map(lambda s: s + "."), min_size=1
)


def pairs(folder, source, target):
    (folder / "x.de").write_bytes(source)
    (folder / "x.en").write_bytes(target)
    return list(read_parallel(folder / "x.de", folder / "x.en"))


@given(LINES, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]), st.booleans())
def test_only_lf_ends_a_line_however_the_file_was_saved(lines, end, mark, final_end):
    saved = mark + end.join(lines) + end * final_end
    assert list(decode_lines(io.BytesIO(saved.encode()), "x")) == lines


def test_blank_lines_count_except_at_the_end(tmp_path):
    found = pairs(tmp_path, b"a\n\n\nb\n\n \n\n", b"A\n\nX\nB\n\n")
    assert found == [("a", "A"), ("", ""), ("", "X"), ("b", "B")]


@pytest.mark.parametrize(
    "source, message",
    [
        (b"a\nb\nc\n", r"x\.de has 3 lines but .*x\.en has 2"),
        (b"a\n", r"x\.de has 1 lines but .*x\.en has 2"),
        ("a\nä\n".encode("latin-1"), r"x\.de:2: not UTF-8 \(byte 0xE4\)"),
        ("a\nb\n".encode("utf-16"), r"x\.de:1: .* UTF-16 .* save the file as UTF-8"),
        (b"a\n" + b"b" * (MAX_LINE_BYTES + 1), r"x\.de:2: the line is longer than"),
    ],
    ids=["longer", "shorter", "latin-1", "utf-16", "huge-line"],
)
def test_bad_input_is_named(tmp_path, source, message):
    with pytest.raises(UserError, match=message):
        pairs(tmp_path, source, b"A\nB\n")


@pytest.mark.parametrize(
    "name, count",
    [
        ("wmt/news-2009-2012/newstest2009.de", 2525),  # holds U+0085
        ("wmt/ntrex/newstest2019-src.eng.txt", 1997),  # CRLF
        ("iwslt/2016/train-sample/train.de-en.de", 19689),  # a byte-order mark inside
    ],
)
def test_real_files(corpora, name, count):
    lines = list(read_lines(corpora / name))
    assert len(lines) == count
    assert not any(line.endswith("\r") or line.startswith("\ufeff") for line in lines)
