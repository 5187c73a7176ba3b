"""Translation memories, spreadsheets and datasets."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.corpora.saving import FORMATS, tmx
from vat_nmt_plugin.corpora.locate import open_corpus
from vat_nmt_plugin.corpora.word_lists import read_word_lists
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.text.items import find_items

TEXT = st.text("aä漢 <>&\"',;|\\%#").map(lambda text: f"x{text}.")


def opened(folder, name, content, src="de", tgt="en", columns=()):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return open_corpus(str(folder / name), src, tgt, folder, columns)


def read(*arguments, **options):
    return list(opened(*arguments, **options).rows())


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=12)
@given(pairs=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_every_format_gives_the_same_pairs(tmp_path_factory, name, pairs):
    assert read(tmp_path_factory.mktemp("saved"), name, FORMATS[name](pairs)) == pairs


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    whole = FORMATS[name]([('Ein "Hund", da;|', 'A "dog", there;|')])
    end = whole.rfind(b"dog") if name.endswith((".csv", ".po")) else len(whole) - 30
    with pytest.raises(UserError, match=name):
        read(tmp_path, name, whole[:end])


def test_a_gzipped_memory(tmp_path):
    assert read(tmp_path, "c.tmx.gz", gzip.compress(tmx([("a", "b")]))) == [("a", "b")]


def test_inline_codes_become_protected_items_that_match_across_the_sides(tmp_path):
    bold = '<bpt i="1" x="7">{\\b </bpt>%s<ept i="1">}</ept>'
    field = '<ph x="8">{\\field <sub>a note</sub>}</ph>'
    native = '<bpt i="2">&lt;i></bpt>so<ept i="2">&lt;/i></ept> <ph>%s</ph>'
    content = tmx([("S", "T")]).decode()
    content = content.replace(">S<", f">{field} ist {bold.replace('%s', 'fett')} {native}<")
    content = content.replace(">T<", f">{bold.replace('%s', 'Bold')} is {field} {native}<")
    ((source, target),) = read(tmp_path, "c.tmx", content)
    assert source == "<x1/> ist <g2>fett</g2> <i>so</i> %s"
    assert target == "<g2>Bold</g2> is <x1/> <i>so</i> %s"
    assert len(find_items(source)) == 6


def test_units_that_are_no_translations_are_counted(tmp_path):
    units = """
        <trans-unit><source>a</source><target state="final">A <g id="1">b</g><x id="2"/></target>
        </trans-unit>
        <trans-unit><source>b</source></trans-unit>
        <trans-unit><source>c</source><target state="new">c</target></trans-unit>
        <trans-unit><source>d</source><target state="needs-l10n">D</target></trans-unit>
        <group translate="no"><trans-unit><source>e</source><target>e</target></trans-unit></group>
        <trans-unit><source>f. g.</source>
        <seg-source><mrk mtype="seg" mid="1">f.</mrk> <mrk mtype="seg" mid="2">g.</mrk></seg-source>
          <target><mrk mtype="seg" mid="1">F.</mrk> <mrk mtype="seg" mid="2">G.</mrk></target>
        </trans-unit>"""
    file = f'<xliff><file source-language="de" target-language="en">{units}</file></xliff>'
    corpus = opened(tmp_path, "c.xlf", file)
    assert list(corpus.rows()) == [("a", "A <g1>b</g1><x2/>"), ("f.", "F."), ("g.", "G.")]
    assert corpus.reading.skipped == {"untranslated": 3, "fuzzy": 1}


def test_a_catalogue_with_plurals_and_unfinished_entries(tmp_path):
    content = (
        'msgid ""\nmsgstr "Language: ru\\nPlural-Forms: nplurals=3; '
        'plural=(n%10==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2);\\n"\n\n'
        'msgid "%d file"\nmsgid_plural "%d files"\n'
        'msgstr[0] "%d файл"\nmsgstr[1] "%d файла"\nmsgstr[2] "%d файлов"\n\n'
        '#, fuzzy\nmsgid "a"\nmsgstr "б"\n\nmsgid "b"\nmsgstr ""\n\n#~ msgid "c"\n#~ msgstr "в"\n'
    )
    corpus = opened(tmp_path, "c.po", content, "en", "ru")
    assert list(corpus.rows()) == [("%d file", "%d файл"), ("%d files", "%d файлов")]
    assert corpus.reading.skipped == {"fuzzy": 1, "untranslated": 1, "obsolete": 1}


@pytest.mark.parametrize(
    "header, src, tgt",
    [
        ("Italian\tSpanish", "es", "it"),
        ("italiano\tEspañol", "spa", "ita"),
        ("en-GB\ten-US", "en_US", "en_GB"),
        ("zh-Hant\tzh-CN", "zho_Hans", "zh-TW"),
        ("bzd\tes", "es", "bzd"),
        ("mine\tsentence_eng_Latn", "en", "mine"),
    ],
)
def test_languages_match_by_meaning(tmp_path, header, src, tgt):
    assert read(tmp_path, "c.tsv", f"{header}\nb\ta\n", src, tgt) == [("a", "b")]


def test_the_files_of_a_prefix_match_by_meaning_too(tmp_path):
    for ending, line in (("deu_Latn", "a"), ("eng", "b"), ("fra", "c")):
        (tmp_path / f"c.{ending}").write_text(f"{line}\n")
    assert list(open_corpus(str(tmp_path / "c"), "de", "en", tmp_path).rows()) == [("a", "b")]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("c.csv", "de,en-US,en-GB\na,b,c\n", "found 'de', 'en-US', 'en-GB'; .* --columns"),
        ("c.csv", "Italian,Spanish\na,b\n", "c.csv:1: looks like a header"),
        ("c.csv", "x,y,z\na,b,c\n", "c.csv:1: expected 2 columns, found 3; .* --columns"),
        ("c.jsonl", '{"q": "a", "r": "b"}\n', "found 'q', 'r'"),
        ("c.jsonl", '{"de": "a", "en": "b"}\n{"de"\n', "c.jsonl:2: not valid JSON"),
        ("c.tmx", tmx([("a", "b")], languages=("it", "es")), "no de-en pair; it holds es, fr, it"),
        ("c.tmx", tmx([("a", "b")], languages=("en-GB", "en-US")), "as in --tgt en-GB"),
    ],
)
def test_what_is_unclear_is_listed_with_the_flag_that_settles_it(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    "content, columns", [("x,y,z\nb,c,a\n", ["Z", "x"]), ("b,c,a\n", ["3", "1"])]
)
def test_columns_can_be_named_or_numbered(tmp_path, content, columns):
    assert read(tmp_path, "c.csv", content, columns=columns) == [("a", "b")]


def test_xml_cannot_pull_in_a_file_or_expand_without_end(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (f'<!ENTITY e9 SYSTEM "{secret.as_uri()}">', f'<!ENTITY e0 "ha">{laughs}'):
        content = tmx([("S", "T")]).decode().replace('SYSTEM "tmx14.dtd"', f"[{entities}]")
        with pytest.raises(UserError, match="not well-formed"):
            read(tmp_path, "c.tmx", content.replace(">S<", ">&e9;<"))


def test_a_word_list_keeps_its_phrases(tmp_path):
    lines = ["colour -> color", "because: becuase", "ice cream,icecream", "# a comment"]
    (file := tmp_path / "list").write_text("\n".join([*lines, "alot\ta lot", "the teh hte"]))
    assert read_word_lists(file) == {
        "colour": ["color"],
        "because": ["becuase"],
        "ice cream": ["icecream"],
        "alot": ["a lot"],
        "the": ["teh", "hte"],
    }
    file.write_text("standard\tvariant\tcount\ngoing to\tgonna\t7\n")
    assert read_word_lists(file) == {"going to": ["gonna"]}


def test_real_memories_and_datasets(corpora, tmp_path):
    def rows(name, src, tgt):
        return list(open_corpus(str(corpora / name), src, tgt, tmp_path).rows())

    assert rows("memories/tmx/test-level2.tmx", "en", "be")[1] == (
        "First part <x1/> end.",
        "First <x1/> tr.",
    )
    assert rows("memories/xliff/tags.xlf", "en", "be")[1][0] == "About <b>Gandalf</b>"
    assert "Oiseaux de haute altitude" in rows("memories/xliff/ex.9.5.xlf", "en", "fr")[0][1]
    assert len(rows("mafand/en-yor.train.json", "en", "yo")) == 6644
