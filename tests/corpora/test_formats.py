"""Every format, reached by the names that users give."""

import csv
import gzip
import io
import tarfile
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.corpora.cleaning import Cleaner
from vat_nmt_plugin.corpora.locate import open_corpus
from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.storage.manifests import DataSettings

TEXT = st.text('aä漢 <>&"\x85\u2028\ufeff').map(lambda text: f"x{text}.")
PAIRS = [("Ein Hund.", "A dog."), ("Tom & Jerry", 'He said "no".')]


def read(name, scratch, src="de", tgt="en"):
    return list(open_corpus(str(name), src, tgt, scratch).rows())


def segments(lines, tag="srcset", sysid="ref"):
    body = "".join(f'<seg id="{n}"> {escape(x)} </seg>\n' for n, x in enumerate(lines, 1))
    return f'<{tag} setid="x">\n<doc sysid="{sysid}" docid="d">\n{body}</doc>\n</{tag}>\n'


def wmt_xml(sources, *references):
    def side(tag, attributes, lines):
        body = "".join(f'<seg id="{n}">{escape(x)}</seg>' for n, x in enumerate(lines, 1))
        return f"<{tag} {attributes}><p>{body}</p></{tag}>"

    sides = [side("ref", f'lang="en" translator="{n}"', x) for n, x in enumerate(references)]
    source = side("src", 'lang="de"', sources)
    document = f'<doc id="a">{source}{"".join(sides)}</doc><doc id="suite">{source}</doc>'
    return f"<?xml version='1.0' encoding='utf-8'?>\n<dataset>{document}</dataset>\n"


def talk(lines):
    return "<url>u</url>\n<talkid>1</talkid>\n<title>T</title>\n" + text(map(escape, lines))


def text(lines):
    return "".join(f"{line}\n" for line in lines)


LAYOUTS = {
    "c": lambda de, en: {"c.de": text(de), "c.en": text(en)},
    "c.de.gz": lambda de, en: {"c.de.gz": text(de), "c.en.gz": text(en)},
    "c.TSV": lambda de, en: {"c.TSV": text(map("\t".join, zip(de, en, strict=True)))},
    "c.en-de.tsv.gz": lambda de, en: {
        "c.en-de.tsv.gz": text(map("\t".join, zip(en, de, strict=True)))
    },
    "train.tags.de-en": lambda de, en: {
        "train.tags.de-en.de": talk(de),
        "train.tags.de-en.en": talk(en),
    },
    "c.de.xml": lambda de, en: {"c.de.xml": segments(de), "c.en.xml": segments(en, "refset")},
    "c-ref.en.sgm": lambda de, en: {
        "c-src.de.sgm": segments(de),
        "c-ref.en.sgm": segments(en, "refset"),
    },
    "c.xml": lambda de, en: {"c.xml": wmt_xml(de, en)},
}


def write(folder, files, windows=False):
    for name, content in files.items():
        saved = ("\ufeff" + content.replace("\n", "\r\n") + "\r\n" if windows else content).encode()
        (folder / name).write_bytes(gzip.compress(saved) if name.endswith(".gz") else saved)


def tar(path, files, links=()):
    with tarfile.open(path, "w:gz" if path.suffix == ".tgz" else "w") as archive:
        for name, target in links:
            (link := tarfile.TarInfo(name)).type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize("name", LAYOUTS)
@given(pairs=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4), windows=st.booleans())
def test_any_text_stays_aligned_however_it_was_saved(tmp_path_factory, name, pairs, windows):
    folder = tmp_path_factory.mktemp("corpus")
    write(folder, LAYOUTS[name](*zip(*pairs, strict=True)), windows)
    assert read(folder / name, folder) == pairs


@pytest.mark.parametrize(
    "name, files",
    [
        ("c", {"c.src.de": "a\n", "c.ref.A.en": "b\n", "c.ref.B.en": "c\n"}),
        ("c", {"c.de": "a\n", "c.en.0": "b\n", "c.en.1": "c\n"}),
        ("x,y,z", {"x": "a\n", "y": "b\n", "z": "c\n"}),
        ("c.tsv", {"c.tsv": "ID\tRef1\tRef2\tGerman\n7\tb\tc\ta\t\t\n\t\t\t\n"}),
        ("c.xml", {"c.xml": wmt_xml("a", "b", "c")}),
        (
            "c",
            {
                "c-src.de.sgm": segments("a"),
                "c-ref.en.sgm": segments("b", "x", "1") + segments("c", "x", "2"),
            },
        ),
    ],
)
def test_several_references(tmp_path, monkeypatch, name, files):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, files)
    assert read(name, tmp_path) == [("a", "b", "c")]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_table_saved_by_a_spreadsheet(tmp_path, quoting):
    with (tmp_path / "c.tsv").open("w", newline="") as file:
        csv.writer(file, "excel-tab", quoting=quoting).writerows([("DE", "EN"), *PAIRS])
    assert read(tmp_path / "c.tsv", tmp_path) == PAIRS


@pytest.mark.parametrize(
    "name, files",
    [
        ("c.tsv", {"c.tsv": 'en_US\tde_DE\n"b, c"\ta a\n'}),
        ("c.en-de.tsv", {"c.en-de.tsv": "source\ttarget\nb, c\ta a\n"}),
        ("c", {"c.de": "a a\n", "c.en": "b, c\n", "c.en.1": "a stray copy\n"}),
        ("train.tags.x", {"train.tags.x.de": "a&#10;a\n", "train.tags.x.en": "b, c\n"}),
        ("c", {"c.de.xml": "<seg>a a</seg>", "c.en.xml": "<seg><![CDATA[b, c]]></seg>"}),
    ],
)
def test_traps_that_would_change_the_text_in_silence(tmp_path, name, files):
    write(tmp_path, files)
    assert read(tmp_path / name, tmp_path) == [("a a", "b, c")]


def test_segments_are_matched_by_id_and_sgml_is_not_xml(tmp_path):
    source = "<DOC docid=d><SEG id=1>S&P &copy\n< 5</SEG><seg id=2>b</seg></DOC>"
    reference = "<doc docid='d'><seg id='2'>B</seg><seg id='1'>A</seg></doc>"
    write(tmp_path, {"c-src.de.sgm": source, "c-ref.en.sgm": reference})
    assert read(tmp_path / "c", tmp_path) == [("S&P &copy < 5", "A"), ("b", "B")]


@pytest.mark.parametrize(
    "name, files, message",
    [
        (
            "c.tsv",
            {"c.tsv": "a\tb\nc\td\te\n"},
            r"c\.tsv:2: expected 2 tab-separated columns, found 3",
        ),
        ("c.tsv", {"c.tsv": "a,b\n"}, r"c\.tsv:1: .* found 1"),
        ("c.tsv", {"c.tsv": "en\tfr\na\tb\n"}, r"c\.tsv:1: looks like a header"),
        ("c.tsv", {"c.tsv": "a\tb\nen\tde\na\tb\n"}, r"c\.tsv:2: is a header"),
        ("c.doc", {"c.doc": "a,b\n"}, "not a known format"),
        ("c.de", {"c.de": "a\n"}, r"c\.en: no such file"),
        ("c", {"c.de.xml": segments("ab"), "c.en.xml": segments("a")}, r"en\.xml: lacks segment 2"),
        ("c", {"c.de.xml": "\n<seg>a\n<seg>b</seg>", "c.en.xml": ""}, r"de\.xml:2: .*never closed"),
        ("c.xml", {"c.xml": "<dataset>\n&</dataset>"}, r"c\.xml:2: not well-formed"),
        ("c.xml", {"c.xml": wmt_xml("a", "b").replace('"en"', '"ha"')}, "it holds de, ha"),
        ("c.xml", {"c.xml": wmt_xml("ab", "A")}, "segment 2 of document 'a' has no reference"),
        (
            "train.tags.x",
            {"train.tags.x.de": "a\n<url>\n", "train.tags.x.en": "a\nb\n"},
            r"de:2: metadata",
        ),
        ("c.tgz", {"c.tgz": "\n<!DOCTYPE html><p>Sign in"}, "saved web page"),
        ("c.tgz", {"c.tgz": "plain text"}, "not a whole tar archive"),
    ],
)
def test_bad_input_is_named(tmp_path, name, files, message):
    write(tmp_path, files)
    with pytest.raises(UserError, match=message):
        read(tmp_path / name, tmp_path)


def test_archives(tmp_path):
    files = {"d/c.de": "a\n", "d/c.en": "b\n", "d/._c.de": "x", "README": "x"}
    one, two = tar(tmp_path / "1.tgz", files), tar(tmp_path / "2.tar", files | {"e.tsv": "c\td\n"})
    assert read(one, tmp_path) == read(two / "d/c", tmp_path) == [("a", "b")]
    with pytest.raises(UserError, match=r"holds 2 de-en corpora; name one: .*2\.tar/d/c, "):
        read(two, tmp_path)
    one.write_bytes(one.read_bytes()[:-6])
    with pytest.raises(UserError, match="not a whole tar archive"):
        read(one, tmp_path)


def test_nothing_leaves_the_folder(tmp_path):
    (scratch := tmp_path / "a/b").mkdir(parents=True)
    for name in ("../../c.de", f"{tmp_path}/c.de"):
        with pytest.raises(UserError, match="leaves the folder"):
            read(tar(tmp_path / "x.tar", {name: "a\n"}), scratch)
    linked = tar(tmp_path / "x.tar", {"up/c.de": "a\n", "up/c.en": "b\n"}, [("up", str(tmp_path))])
    assert read(linked, scratch) == [("a", "b")]
    assert not list(tmp_path.rglob("c.de"))[1:] and not (tmp_path / "c.de").exists()


def test_damaged_and_overgrown_gzip_files(tmp_path):
    (path := tmp_path / "c.gz").write_bytes(gzip.compress(b"line\n" * 99)[:-9])
    with pytest.raises(UserError, match="not a whole gzip file"):
        list(read_lines(path))
    filler = (b"a" * 99_999 + b"\n") * 700
    path.write_bytes(gzip.compress(filler, 6))
    with pytest.raises(UserError, match="expands to over 200 times"):
        list(read_lines(path))
    with pytest.raises(UserError, match="expands to over 200 times"):
        read(tar(tmp_path / "c.tgz", {"c.de": filler}), tmp_path)


def sets(pattern, langs, counts):
    return [(pattern.format(name), langs, count, 1) for name, count in counts.items()]


TED = ("TED.dev2010", "TED.tst2010", "TED.tst2011", "TED.tst2012", "TED.tst2013", "TED.tst2014")
TEDX = {"TEDX.dev2012": 1165, "TEDX.tst2013": 1363, "TEDX.tst2014": 1414}
GERMAN = dict(zip(TED, (887, 1565, 1433, 1700, 993, 1305), strict=True)) | TEDX
FRENCH = dict(zip(TED, (887, 1664, 818, 1124, 1026, 1305), strict=True))
MULTI30K = {"train": 29000, "val": 1014, "test_2016_flickr": 1000, "test_2017_flickr": 1000}
REAL = [
    *sets("multi30k/task1/{}", "de-en", MULTI30K | {"test_2017_mscoco": 461}),
    *sets("multi30k/task1/{}", "en-fr", MULTI30K | {"test_2017_mscoco": 461}),
    *sets("multi30k/task2/train.{}", "de-en", dict.fromkeys(range(1, 6), 29000)),
    *sets("multi30k/task2/{}.5", "de-en", {"val": 1014, "test_2016": 1000}),
    *sets("iwslt/2016/de-en/IWSLT16.{}.de-en", "de-en", GERMAN),
    *sets("iwslt/2016/fr-en/IWSLT16.{}.fr-en", "en-fr", FRENCH),
    *sets(
        "iwslt/2014/de-en/IWSLT14.{}.de-en",
        "de-en",
        {n: GERMAN[n] for n in (*TED[:4], "TEDX.dev2012")},
    ),
    *sets("iwslt/2014/fairseq-prepared/{}", "de-en", {"tok/valid": 7283, "bpe/test": 6750}),
    ("iwslt/2016/train-sample/train.de-en", "de-en", 19689, 1),
    *(("wmt/sgm/newstest2014-deen", langs, 3003, 1) for langs in ("de-en", "en-de")),
    *(("wmt/sgm/newstest2014-fren", langs, 3003, 1) for langs in ("fr-en", "en-fr")),
    ("wmt/sgm/newstest2009-excerpt", "fr-en", 85, 1),
    *sets("wmt/plain/newstest{}.en-de", "en-de", {2013: 3000, 2014: 3003, 2016: 2999}),
    *sets("wmt/plain/newstest{}.en-fr", "en-fr", {2013: 3000, 2014: 3003}),
    ("wmt/plain/generaltest2022.en-de", "en-de", 2037, 2),
    ("wmt/plain/generaltest2022.de-en", "de-en", 1984, 2),
    *sets(
        "wmt/news-2009-2012/newstest{}", "en-de", {2009: 2525, 2010: 2489, 2011: 3003, 2012: 3003}
    ),
    ("wmt/train-samples/news-commentary-5k.fr-en", "fr-en", 5000, 1),
    ("wmt/train-samples/wmt-mixed-10k.tok", "en-de", 10000, 1),
    *(("wmt/ntrex/newstest2019", f"eng-{lang}", 1997, 1) for lang in ("deu", "fra")),
    ("noisy/rocs-mt/RoCS-MT.src.raw-manseg.en,noisy/rocs-mt/RoCS-MT.ref.de", "en-de", 1922, 1),
    ("noisy/adversarial-fr-en/src.fr,noisy/adversarial-fr-en/ref.en", "fr-en", 1000, 1),
    *(
        row
        for name in ("it", "koran", "medical")
        for row in sets(f"domains/{name}/{{}}", "de-en", {"dev": 2000, "test": 2000})
    ),
    ("domains/tatoeba/test.de-en", "de-en", 17565, 1),
    ("domains/tico19/test", "en-fr", 2100, 1),
]


@pytest.mark.parametrize("name, langs, count, references", REAL)
def test_real_corpora(corpora, tmp_path, monkeypatch, name, langs, count, references):
    monkeypatch.chdir(corpora)
    rows = read(name, tmp_path, *langs.split("-"))
    assert (len(rows), {len(row) for row in rows}) == (count, {1 + references})
    assert not any(line.startswith("\ufeff") or "<seg" in line for row in rows for line in row)


def test_real_wmt_xml_holds_2005_segments_in_all(corpora, tmp_path):
    path = corpora / "wmt/xml/newssample2021.src-ref.xml"
    rows = read(path, tmp_path, "en", "ha")
    documents = path.read_text().split("<doc ")
    without_reference = sum(text.count("<seg ") for text in documents if "<ref " not in text)
    assert 2 * len(rows) + without_reference == 2005


def test_real_document_markers_are_counted_as_markup(corpora, tmp_path):
    pairs, markers = [], 0
    for name in ("dev", "test"):
        cleaner = Cleaner(DataSettings("de", "en", 8000), [])
        rows = read(corpora / f"wmt/train-samples/europarl-v7-docs.{name}", tmp_path)
        list(cleaner.by_text(rows))
        pairs.append(len(rows) - cleaner.dropped["markup"])
        markers += cleaner.dropped["markup"]
    assert (pairs, markers) == ([3587, 5134], 600)
