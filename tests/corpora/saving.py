"""One corpus of German and English pairs, saved in each format that holds both sides."""

import csv
import io
import json
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import polib
import pyarrow
import pyarrow.parquet


def tmx(pairs, encoding="utf-8", languages=("DE-AT", "en-US")):
    units = "".join(
        '<tu><note>no text</note><prop type="x">nor this</prop>'
        f'<tuv xml:lang="{languages[1]}"><seg>{escape(target)}</seg></tuv>'
        '<tuv xml:lang="fr"><seg>autre</seg></tuv>'
        f'<tuv xml:lang="{languages[0]}"><seg>{escape(source)}</seg></tuv></tu>\n'
        for source, target in pairs
    )
    start = f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
    return f'{start}<tmx version="1.4"><header/><body>\n{units}</body></tmx>'.encode(encoding)


def xliff_1(pairs):
    units = "".join(
        f"<trans-unit><source>{escape(target)}</source><target>{escape(source)}</target>"
        "<alt-trans><target>a proposal</target></alt-trans></trans-unit>"
        for source, target in pairs
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file source-language="en" target-language="de"><body>{units}</body></file></xliff>'
    ).encode()


def xliff_2(pairs):
    units = "".join(
        f"<unit><segment><source>{escape(source)}</source><target>{escape(target)}</target>"
        "</segment><ignorable><source> </source></ignorable></unit>"
        for source, target in pairs
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="de" trgLang="en-GB">'
        f"<file><group>{units}</group></file></xliff>"
    ).encode()


def po(pairs):
    catalogue = polib.POFile()
    catalogue.metadata = {"Language": "de_DE", "Content-Type": "text/plain; charset=UTF-8"}
    catalogue.extend(polib.POEntry(msgid=target, msgstr=source) for source, target in pairs)
    return str(catalogue).encode()


def table(pairs, separator=",", header=("id", "English", "Deutsch")):
    text = io.StringIO()
    rows = [(number, target, source) for number, (source, target) in enumerate(pairs)]
    csv.writer(text, delimiter=separator).writerows([["A title"], [], header, *rows])
    return text.getvalue().encode("utf-8-sig")


def xlsx(pairs):
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [["A title"], [], ["deu_Latn", "eng_Latn"], *pairs]:
        workbook.active.append(row)
    workbook.create_sheet("Read me").append(["Made by", "a test"])
    workbook.save(saved)
    return saved.getvalue()


def records(pairs):
    return [{"translation": {"deu": source, "eng": target}} for source, target in pairs]


def json_lines(pairs):
    return "".join(json.dumps(record) + "\n" for record in records(pairs)).encode()


def parquet(pairs):
    saved = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records(pairs)), saved)
    return saved.getvalue()


def opus(pairs):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for lang, lines in zip(("de", "en"), zip(*pairs, strict=True), strict=True):
            archive.writestr(f"Books.de-en.{lang}", "".join(f"{line}\n" for line in lines))
        for name in ("Books.de-en.xml", "Books.de-en.ids", "README", "LICENSE"):
            archive.writestr(name, "<cesAlign/>")
    return saved.getvalue()


FORMATS = {
    "c.tmx": tmx,
    "wide.TMX": lambda pairs: tmx(pairs, "utf-16"),
    "memory.xml": tmx,
    "one.xlf": xliff_1,
    "two.xliff": xliff_2,
    "c.po": po,
    "commas.csv": table,
    "semicolons.csv": lambda pairs: table(pairs, ";"),
    "bars.csv": lambda pairs: table(pairs, "|", ("id", "target", "source")),
    "c.xlsx": xlsx,
    "c.jsonl": json_lines,
    "lines.json": json_lines,
    "list.json": lambda pairs: json.dumps(
        [{"de": x, "en": y} for x, y in pairs], indent=1
    ).encode(),
    "c.parquet": parquet,
    "de-en.txt.zip": opus,
}
