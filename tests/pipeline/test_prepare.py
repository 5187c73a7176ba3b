import pytest
from fairseq.data import Dictionary
from fairseq.data.data_utils import load_indexed_dataset

from tests.records import stored
from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.corpora.synthetic import write_synthetic_corpus
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.pipeline.prepare import prepare
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.text.subword_folder import load_subwords
from vat_nmt_plugin.text.subwords import KINDS, RESERVED

ODD_PAIRS = [("", "Only English."), ("lang " * 300, "long"), ("Zeile\u2028mit\rBruch", "漢字 x")]


@pytest.fixture
def request_(tmp_path):
    prefixes = write_synthetic_corpus(tmp_path / "raw", {"train": 60, "valid": 5})
    for prefix in prefixes.values():
        for side, lang in enumerate(("de", "en")):
            path = tmp_path / f"{prefix}.{lang}"
            path.write_bytes(
                "".join(f"{p[side]}\n" for p in ODD_PAIRS).encode() + path.read_bytes()
            )
    return {"src": "de", "tgt": "en", **prefixes, "out": tmp_path / "out", "vocab_size": 500}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "manifest.json")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize("kind", KINDS)
def test_binary_data_is_the_text_and_only_training_pairs_are_dropped(request_, kind):
    manifest = stored(
        prepare(**request_, tests=[request_["valid"]] * 2, subwords=kind, clean=False)
    )
    assert manifest["pairs"] == {"train": 61, "valid": 8, "test": 8, "test1": 8}
    assert manifest["dropped"] == {"empty": 1, "too_long": 1}
    data = DataFolder(request_["out"])
    subwords, dictionary = load_subwords(data.subwords), Dictionary.load(str(data.dictionary("en")))
    assert tuple(dictionary.symbols[4:10]) == RESERVED
    for split in manifest["pairs"]:
        for lang in ("de", "en"):
            binary = load_indexed_dataset(str(data.bin / f"{split}.de-en.{lang}"), dictionary)
            lines = list(read_lines(data.text(split, lang)))
            assert len(binary) == len(lines)
            for index, line in enumerate(lines):
                assert dictionary.string(binary[index]).split() == subwords.encode(line, lang)


def test_windows_files_give_the_same_data(request_, tmp_path):
    prepare(**request_)
    for path in (tmp_path / "raw").iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    prepare(**request_ | {"out": tmp_path / "windows"})
    assert contents(tmp_path / "windows") == contents(request_["out"])


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda path: path.unlink(), r"valid\.en: no such file"),
        (lambda path: path.write_bytes(b"one\n"), r"valid\.de has 8 lines but .* has 1"),
        (lambda path: path.write_bytes(b"ok\n\xff\n"), r"valid\.en:2: not UTF-8"),
        (lambda path: path.write_bytes(b"\n" * 8), "no line has text on both sides"),
    ],
)
def test_bad_input_leaves_nothing_behind(request_, tmp_path, damage, message):
    damage(tmp_path / "raw" / "synthetic.valid.en")
    with pytest.raises(UserError, match=message):
        prepare(**request_)
    assert [path.name for path in tmp_path.iterdir()] == ["raw"]


def test_nothing_is_ever_overwritten(request_, tmp_path):
    first = stored(prepare(**request_))
    assert stored(prepare(**request_)) == first
    with pytest.raises(UserError, match="prepared from other text or settings"):
        prepare(**request_ | {"vocab_size": 400})
    with pytest.raises(UserError, match="not empty"):
        prepare(**request_ | {"out": tmp_path / "raw"})


def test_each_reason_is_counted_and_references_stay_as_they_came(request_, tmp_path):
    dirty = [("Neu.", "New."), ("Neu. ", "New."), ("<d>", "<d>"), ("Ja.", "yes " * 20)]
    dirty += [("das ist GEHEIM .", "Other."), ("Anders.", "Second  reference.")]
    (tmp_path / "more.tsv").write_text("".join(f"{de}\t{en}\n" for de, en in dirty))
    rows = [("Das ist geheim.", " A  secret.", "Second reference.")] * 2 + [("<d>", "", "")]
    (tmp_path / "test.tsv").write_text(
        "".join("\t".join(row) + "\n" for row in [("de", "ref1", "ref2"), *rows])
    )
    request_["train"] = [request_["train"], str(tmp_path / "more.tsv")]
    manifest = stored(prepare(**request_, tests=[str(tmp_path / "test.tsv")]))
    # The two odd pairs with text are in the development set too.
    expected = {"empty": 1, "markup": 1, "overlap": 4, "duplicate": 1, "too_long": 0, "ratio": 1}
    assert (manifest["dropped"], manifest["pairs"]["train"]) == (expected, 61)
    assert list(DataFolder(request_["out"]).rows("test")) == rows
    with pytest.raises(UserError, match="every pair was dropped, most as overlap"):
        prepare(**request_ | {"train": request_["valid"], "out": tmp_path / "leak"})
