import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.labelling.synthetic import reviews, write_table
from tests.records import stored
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.labelling.examples import Columns
from vat_nmt_plugin.labelling.prepare import prepare_labelled
from vat_nmt_plugin.labelling.readers import read_examples
from vat_nmt_plugin.storage.data_folder import DataFolder

CONLLU = (
    "# text = don't go\n1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tdo\tdo\tAUX\tVB\t_\t3\taux\t_\t_\n2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_\n"
    "2.1\tgone\tgo\tVERB\tVB\t_\t_\t_\t_\t_\n3\t10 000\t_\tNUM\tCD\t_\t0\troot\t_\t_\n"
)


def read(path, task="classify", *columns):
    return [example[:2] for example in read_examples(path, task, Columns(*columns))]


def written(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return folder / name


@given(st.lists(st.tuples(st.text('ab ,"\n\t#é'), st.sampled_from(["x", "y z", "1"])), min_size=1))
def test_any_text_survives_csv_and_json_lines(tmp_path_factory, rows):
    folder, expected = tmp_path_factory.mktemp("rows"), [(" ".join(t.split()), x) for t, x in rows]
    assert read(write_table(folder / "a.csv", rows)) == expected
    lines = "".join(f"{json.dumps({'Label': x, 'id': None, 'TEXT': t})}\n" for t, x in rows)
    assert read(written(folder, "a.jsonl", lines)) == expected


@pytest.mark.parametrize(
    "name, content",
    [
        ("A.CSV", '\ufeff\r\nid, Label ,TEXT\r\n\r\n1,x,"say ""hi"\r\n,,\r\n2,y,no,\r\n'),
        ("bare.tsv", 'text\tlabel\nsay "hi\tx\nno\ty'),
        ("frame.tsv", 'text\tlabel\n"say\n""hi"\tx\nno\ty\n'),
        ("r.tsv", '"id"\t"text"\t"label"\n1\t"say ""hi"\t"x"\n2\t"no"\t"y"\n'),
        ("quoted.tsv", 'text\tlabel\n"say ""hi"\tx\nno\ty\n'),
    ],
)
def test_tables_as_people_save_them(tmp_path, name, content):
    assert read(written(tmp_path, name, content)) == [('say "hi', "x"), ("no", "y")]


def test_pairs_by_usual_or_given_names(tmp_path):
    file = written(tmp_path, "a.csv", "hypothesis,premise,label,q,gold\nh,p,1,w,2\n")
    assert read(file) == [("p\th", "1")]
    assert read(written(tmp_path, "b.csv", "question,sentence,label\nq,s,1")) == [("q\ts", "1")]
    assert read(file, "classify", ["Q", "premise"], "gold") == [("w\tp", "2")]


@pytest.mark.parametrize("header", ["", "Word\tTag\n", "token\tNER\n", "# id=1\n"])
@pytest.mark.parametrize("name", ["a.tsv", "a.conll"])
def test_a_word_on_each_line_under_any_name(tmp_path, name, header):
    file = written(tmp_path, name, f"{header}Li\tB-PER\nWei\tI-PER\n\nruns\tO\n")
    assert read(file, "tag") == [("Li Wei", "B-PER I-PER"), ("runs", "O")]


def test_a_stray_tag_among_entities_is_named(tmp_path):
    file = written(tmp_path, "a.conll", "a B-X\nb I-X\n\nc O\nd 0\n")
    with pytest.raises(UserError, match=r"a.conll:4: unknown label '0'"):
        prepare_labelled(task="tag", train=[file], valid=file, out=tmp_path / "out")


def test_tagged_formats(tmp_path):
    conll = '-DOCSTART- -X- O\n\n# id = 1\n#\tSYM\tO\n#tag  NN  B-X\n\t\n\ufeff" Q O\n'
    file = written(tmp_path, "a.txt", conll)
    assert read(file, "tag") == [("# #tag", "O B-X"), ('"', "O")]
    assert read(file, "tag", [], "2") == [("# #tag", "SYM NN"), ('"', "Q")]
    file = written(tmp_path, "a.conllu", CONLLU)
    assert read(file, "tag") == [("do n't 10_000", "AUX PART NUM")]
    assert read(file, "tag", [], "XPOS") == [("do n't 10_000", "VB RB CD")]
    file = written(tmp_path, "a.jsonl", '{"tokens": ["a", "b"], "tags": [0, 1]}')
    assert read(file, "tag") == [("a b", "0 1")]


@pytest.mark.parametrize(
    "name, task, content, message",
    [
        ("a.csv", "classify", "review,label\na,x", "a.csv: has no column 'text', only 'review'"),
        ("a.csv", "classify", "3,Stocks fall\n4,Rain\n", "make a header row the first"),
        ("a.csv", "classify", "text,Text,label\na,b,x", "two columns are called 'text'"),
        ("a.csv", "classify", 'text,label\n"a\nb",x\nc,d,x\n', "a.csv:4: has 3 columns"),
        ("a.csv", "classify", 'text,label\na,x\n"b,y\nc,x\n', "a.csv:3: not valid CSV"),
        ("a.csv", "classify", "text,label\na,\n", "a.csv:2: has no label"),
        ("a.jsonl", "classify", '{"text": "a", "label": 1}\n[1]', "a.jsonl:2: expected one"),
        ("a.jsonl", "classify", '{"text": "\\ud83d", "label": 1}', "a.jsonl:1: expected one"),
        ("a.jsonl", "classify", '{"text": "a", "label": null}', "a.jsonl:1: 'label' must be"),
        ("a.jsonl", "tag", '{"text": "a b", "label": "O"}', "a.jsonl:1: has 2 words but 1 tags"),
        ("a.csv", "classify", "text,premise,hypothesis,label\na,b,c,x", "could be premise and"),
        ("a.csv", "tag", "text,label\n['a'],['O']", "a.csv:2: has a printed list"),
        pytest.param("a.csv", "tag", "word,tag\n" + "a,O\n" * 501, "an empty row", id="words"),
        ("a.conll", "tag", "1 a O\n2 b O\n3 c O\n", "a.conll:1: the first column counts"),
        ("a.tsv", "classify", "text;label\na;x", "parted by tabs"),
        ("a.conll", "tag", "a O\rb O\r", "a.conll:1: its lines end with CR alone"),
        ("a.txt", "classify", "a", "reads .csv, .tsv and .jsonl"),
        ("a.conll", "tag", "a O\n\nb\n", "a.conll:3: expected 2 columns, found 1"),
        ("a.conllu", "tag", "# x\n1 a\n", "a.conllu:2: not valid CoNLL-U"),
        ("a.conllu", "tag", "1\ta\ta\t_\n", "a.conllu:1: the word has no upos"),
    ],
)
def test_faults_are_named(tmp_path, name, task, content, message):
    with pytest.raises(UserError, match=message):
        read(written(tmp_path, name, content), task)


def test_prepare_holds_out_drops_overlap_and_repeats_itself(tmp_path):
    rows = reviews(200, 1)
    train = write_table(tmp_path / "a.csv", [*rows, ("", "bad"), ("fine", "GOOD")])
    test = write_table(tmp_path / "b.csv", [(text, x.title()) for text, x in rows[:20]])
    for out in ("one", "two", "two"):
        prepare_labelled(task="classify", train=[train], tests=[test], out=tmp_path / out)
    data = DataFolder(tmp_path / "one")
    manifest = stored(data)
    assert data.vocabulary_sha256() == DataFolder(tmp_path / "two").vocabulary_sha256()
    assert data.manifest.scheme.labels == ["bad", "good"] and list(data.rows("test")) == rows[:20]
    assert 5 < manifest["pairs"]["valid"] < 40 and manifest["dropped"]["overlap"] > 10
    assert {*data.rows("train")}.isdisjoint(data.held_out_rows())


def test_an_unknown_label_is_named_and_nothing_is_written(tmp_path):
    train = write_table(tmp_path / "a.csv", reviews(20, 1))
    valid = write_table(tmp_path / "b.csv", [("a", "good"), ("b", "neutral")])
    with pytest.raises(
        UserError, match=r"b.csv:3: unknown label 'neutral'; training has bad, good"
    ):
        prepare_labelled(task="classify", train=[train], valid=valid, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("tags", ["I-A I-A B-A O I-B", "B-A E-A S-A O S-B", "b-a L-A U-A o B-B"])
def test_entity_notations_become_iob2(tmp_path, tags):
    train = written(tmp_path, "a.tsv", "text\tlabel\nv w x\tB-A O B-B\n")
    valid = written(tmp_path, "b.tsv", f"text\tlabel\na b c d e\t{tags}\n")
    prepare_labelled(task="tag", train=[train], valid=valid, out=tmp_path / "out")
    assert DataFolder(tmp_path / "out").lines("valid", "label") == ["B-A I-A B-A O B-B"]


@pytest.mark.parametrize(
    "file, task, columns, count",
    [
        ("classify/imdb/dev.tsv", "classify", ([], "Sentiment"), 245),
        ("classify/snli/train.tsv", "classify", ([], "gold_label"), 1666),
        ("classify/opinion_spam/deceptive-opinion.csv", "classify", ([], "deceptive"), 1600),
        ("tagging/ud_ewt/en_ewt-ud-dev.conllu", "tag", (), 2001),
        ("tagging/wnut17/wnut17train.conll", "tag", (), 3394),
        ("tagging/wnut17/emerging.dev.conll", "tag", (), 1009),
        ("tagging/wikigold/wikigold.conll.txt", "tag", (), 1696),
    ],
)
def test_real_files(corpora, file, task, columns, count):
    assert len(read(corpora / file, task, *columns)) == count


@pytest.mark.parametrize(
    "content",
    [
        "text;label\nNice, really;1\nDull;0\nFine;1\nBad;0\n",
        'text,label\n"Nice, really",1\nDull,0\nFine,1.0\nBad,0.0\n',
        'text,label\n"Nice, really",1\nDull,0\nText,Label\nFine,1\nBad,0\n',
    ],
    ids=["semicolons", "floats", "two-headers"],
)
def test_a_table_as_people_save_it_gives_the_same_examples(tmp_path, content):
    (file := tmp_path / "a.csv").write_text(content)
    data = prepare_labelled(
        task="classify", train=[file], valid=file, clean=False, out=tmp_path / "x"
    )
    expected = [("Nice, really", "1"), ("Dull", "0"), ("Fine", "1"), ("Bad", "0")]
    assert list(data.rows("train")) == expected


def test_overlap_is_found_whatever_the_letter_case(tmp_path):
    train = write_table(tmp_path / "a.csv", [("A Fine Film", "good"), ("dull", "bad")])
    valid = write_table(tmp_path / "b.csv", [("a fine film", "good")])
    data = prepare_labelled(task="classify", train=[train], valid=valid, out=tmp_path / "out")
    assert list(data.rows("train")) == [("dull", "bad")]
