"""The campaigns' own formats: WIT3's train.tags, SGML and XML test sets, and WMT's newer XML."""

import html
import re
from collections import ChainMap, Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ..errors import UserError
from ..text.languages import closest
from .plain import Row, read_parallel, read_text
from .reading import Reading

_ENTITY = re.compile(
    r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});|^<!\[CDATA\[(.*)\]\]>$"
)
_METADATA = re.compile(
    r"\s*</?(url|keywords|speaker|talkid|title|description|reviewer|translator|doc)[\s>]", re.I
)
_PROSE_TAGS = re.compile(r"</?(?:title|description)>")
# SGML allows a bare & and unquoted attributes, and the XML sets have such faults too.
_TAG = re.compile(r"<(/?)(refset|doc|seg)\b([^<>]*)>", re.I)
_ATTRIBUTE = re.compile(r"""\b(\w{1,20})\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")

Segments = dict[tuple[str, str, int], str]  # by document, segment id and repeat of that id


def unescape(text: str) -> str:
    """XML's entities only: `html.unescape` would also turn "R&D&para" into a pilcrow."""
    return _ENTITY.sub(
        lambda found: html.unescape(found[0]) if found[1] is None else found[1], text
    )


def _one_line(text: str) -> str:
    return " ".join(filter(None, map(str.strip, text.strip().removeprefix("\ufeff").split("\n"))))


def read_train_tags(source: Path, target: Path, *, verbatim: bool = False) -> Iterator[Row]:
    """Talks without their metadata. `verbatim` keeps entities, titles and descriptions."""
    for number, row in enumerate(read_parallel(source, target), 1):
        tags = [match and match[1].lower() for match in map(_METADATA.match, row)]
        if bool(tags[0]) != bool(tags[1]):
            path, other = (source, target) if tags[0] else (target, source)
            raise UserError(f"{path}:{number}: metadata faces text in {other}; they are misaligned")
        if verbatim and tags[0] in (None, "title", "description"):
            yield tuple(_PROSE_TAGS.sub("", line).strip() for line in row)
        elif not tags[0]:
            yield tuple(
                _one_line(unescape(unescape(line))) for line in row
            )  # some were escaped twice


def read_segments(source: Path, *references: Path, verbatim: bool = False) -> Iterator[Row]:
    """Rows of `<seg>` files, matched by document and id. One file may hold several references."""
    sources = _segment_sets(source)[0]
    columns = [sources]
    for path in references:
        for segments in _segment_sets(path):
            if unmatched := sources.keys() ^ segments.keys():
                key = min(unmatched)
                has, lacks = (source, path) if key in sources else (path, source)
                raise UserError(f"{lacks}: lacks segment {key[1]} of document {key[0]!r} in {has}")
            columns.append(segments)
    for key in sources:
        yield tuple(
            column[key] if verbatim else _one_line(unescape(column[key])) for column in columns
        )


def _segment_sets(path: Path) -> list[Segments]:
    text = read_text(path)
    sets: dict[tuple[int, str], Segments] = {}
    repeats: Counter[object] = Counter()
    refset, system, document, opened, segment = 0, "", "", None, ""

    def fault(position: int, cause: str) -> UserError:
        return UserError(f"{path}:{text.count(chr(10), 0, position) + 1}: {cause}")

    for tag in _TAG.finditer(text):
        closes, name = bool(tag[1]), tag[2].lower()
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[3])}
        if opened is not None:
            if not (closes and name == "seg"):
                break
            repeats[place := (refset, system, document, segment)] += 1
            key = (document, segment, repeats[place])
            sets.setdefault((refset, system), {})[key] = _one_line(text[opened : tag.start()])
            opened = None
        elif name == "seg":
            if closes:
                raise fault(tag.start(), "</seg> without its <seg>")
            segment, opened = attributes.get("id", ""), tag.end()
            if tag[3].endswith("/"):
                sets.setdefault((refset, system), {})[document, segment, 1], opened = "", None
        elif name == "doc" and not closes:
            document, system = attributes.get("docid", ""), attributes.get("sysid", "")
        elif name == "refset":
            refset += 1
    if opened is not None:
        raise fault(opened, "this <seg> is never closed")
    if not sets:
        raise UserError(f"{path}: holds no <seg> element")
    return list(sets.values())


def read_wmt_xml(path: Path, reading: Reading) -> Iterator[Row]:
    """Every source segment, with the references of the translators who did all of them."""
    src, tgt = reading.src, reading.tgt
    try:
        documents = list(ElementTree.fromstring(read_text(path).lstrip()).iter("doc"))
    except ElementTree.ParseError as error:
        raise UserError(f"{path}:{error.position[0]}: not well-formed XML: {error.msg}") from None
    texts: dict[tuple[str, str, str], dict[tuple[int, str], str]] = {}
    for index, document in enumerate(documents):
        for side in (child for child in document if child.tag in ("src", "ref")):
            name = (side.tag, side.get("lang", "").casefold(), side.get("translator", ""))
            for seg in side.iter("seg"):
                key = (index, seg.get("id", ""))
                texts.setdefault(name, {})[key] = _one_line("".join(seg.itertext()))

    def in_language(lang: str) -> list[dict[tuple[int, str], str]]:
        return [
            texts[name]
            for name in sorted(texts, key=lambda n: (n[0] != "src", n))
            if closest([name[1]], lang, tgt if lang == src else src)
        ]

    if not in_language(src) or not in_language(tgt):
        held = ", ".join(sorted({lang for _, lang, _ in texts})) or "no <src> or <ref> element"
        raise UserError(f"{path}: has no {src}-{tgt} text; it holds {held}")
    # Test suites are documents without a reference, and no part of the test set.
    translated = {index for segments in in_language(tgt) for index, _ in segments}
    sources = {key: text for key, text in in_language(src)[0].items() if key[0] in translated}
    references = [segments for segments in in_language(tgt) if sources.keys() <= segments.keys()]
    references = references or [dict(ChainMap(*in_language(tgt)))]  # translators took turns
    if lacking := sources.keys() - references[0].keys():
        index, segment = min(lacking)
        document_id = documents[index].get("id")
        raise UserError(f"{path}: segment {segment} of document {document_id!r} has no reference")
    for key, text in sources.items():
        yield text, *(segments[key] for segments in references)
