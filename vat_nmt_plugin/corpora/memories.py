"""Translation memories and localisation files in XML: TMX, and XLIFF 1 and 2. Both stream."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from ..errors import UserError
from .inline_codes import segment_text
from .plain import Row, open_bytes
from .reading import Reading

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_UNTRANSLATED = ("new", "needs-translation")
_UNCHECKED = ("needs-", "initial", "fuzzy-match")  # how the states of a mere proposal begin


def read_tmx(path: Path, reading: Reading) -> Iterator[Row]:
    languages: set[str] = set()
    sides: dict[tuple[str, ...], tuple[int, int] | None] = {}  # by the languages that a unit has
    pairs = 0
    for unit in _units(path, reading, "tu"):
        variants = list(unit.iterchildren("{*}tuv"))
        names = tuple(variant.get(_LANG) or variant.get("lang", "") for variant in variants)
        if names not in sides:
            languages.update(names)
            sides[names] = _one_of_each(names, path, reading)
        chosen = [variants[side] for side in sides[names] or ()]
        segments = [next(variant.iterchildren("{*}seg"), None) for variant in chosen]
        if row := _pair(segments, reading):
            pairs += 1
            yield row
    if not pairs:
        raise reading.no_pairs(path, languages)


def read_xliff(path: Path, reading: Reading) -> Iterator[Row]:
    languages: set[str] = set()
    pairs = 0
    for unit in _units(path, reading, "trans-unit", "segment"):
        source, target = unit.find("{*}source"), unit.find("{*}target")
        names = _xliff_languages(unit, source, target)
        languages.update(filter(None, names))
        if reason := _reason_to_skip(unit, target):
            reading.skipped[reason] += 1
        elif (is_backwards := _direction(names, reading)) is None:
            reading.skipped["other_language"] += 1
        else:
            for segments in _xliff_segments(unit, source, target):
                if row := _pair(segments[::-1] if is_backwards else segments, reading):
                    pairs += 1
                    yield row
    if not pairs:
        raise reading.no_pairs(path, languages)


def _units(path: Path, reading: Reading, *names: str) -> Iterator[Element]:
    """The parser takes the encoding from the file, and fetches nothing that the file refers to."""
    tags = [f"{{*}}{name}" for name in names]
    try:
        with open_bytes(path) as stream:
            for _, unit in etree.iterparse(stream, tag=tags, resolve_entities="internal"):
                reading.line = unit.sourceline or 0
                yield unit
                _forget_all_before(unit)
    except etree.XMLSyntaxError as error:
        raise UserError(f"{path}:{error.lineno or 1}: not well-formed XML: {error.msg}") from None


def _forget_all_before(element: Element) -> None:
    while (parent := element.getparent()) is not None:
        while element.getprevious() is not None:
            del parent[0]
        element = parent


def _pair(segments: list[Element | None], reading: Reading) -> Row | None:
    numbers: dict[str, int] = {}
    row = tuple(segment_text(segment, numbers) for segment in segments if segment is not None)
    if len(row) == 2 and all(row):
        return row
    reading.skipped["untranslated"] += 1
    return None


def _one_of_each(names: tuple[str, ...], path: Path, reading: Reading) -> tuple[int, int] | None:
    sources, targets = reading.sides(names)
    for flag, places in (("--src", sources), ("--tgt", targets)):
        rivals = sorted({names[place].casefold(): names[place] for place in places}.values())
        if len(rivals) > 1:
            raise UserError(
                f"{path}:{reading.line}: has both {' and '.join(rivals)}; "
                f"choose one, as in {flag} {rivals[0]}"
            )
    return (sources[0], targets[0]) if sources and targets else None


def _xliff_languages(unit: Element, *sides: Element | None) -> tuple[str, ...]:
    """Those of the file count before a segment's own, as the standard has them agree."""
    stated = [("source-language", "srcLang"), ("target-language", "trgLang")]
    names = []
    for side, keys in zip(sides, stated, strict=True):
        found = (above.get(key) for above in unit.iterancestors() for key in keys)
        names.append(next(filter(None, found), "" if side is None else side.get(_LANG, "")))
    return tuple(names)


def _direction(names: tuple[str, ...], reading: Reading) -> bool | None:
    """Whether the unit's source is our target; None if it is for other languages."""
    sources, targets = reading.sides(names)
    for is_backwards, (first, second) in enumerate([(sources, targets), (targets, sources)]):
        if (0 in first or not names[0]) and (1 in second or not names[1]):
            return bool(is_backwards)
    return None


def _reason_to_skip(unit: Element, target: Element | None) -> str:
    wishes = (above.get("translate") for above in (unit, *unit.iterancestors()))
    if target is None or next(filter(None, wishes), "yes") == "no":
        return "untranslated"
    state = target.get("state") or unit.get("state", "")
    if state in _UNTRANSLATED or not (len(target) or (target.text or "").strip()):
        return "untranslated"
    # A match keeps its qualifier after a person has approved it.
    is_proposal = (state or target.get("state-qualifier", "")).startswith(_UNCHECKED)
    return "fuzzy" if is_proposal and unit.get("approved") != "yes" else ""


def _xliff_segments(
    unit: Element, source: Element | None, target: Element | None
) -> list[list[Element | None]]:
    """XLIFF 1.2 may mark the sentences inside a unit."""

    def marked(side: Element | None) -> dict[str | None, Element]:
        marks = () if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
        return {mark.get("mid"): mark for mark in marks}

    sources = marked(unit.find("{*}seg-source"))
    targets = marked(target) if sources else {}
    if not targets:
        return [[source, target]]
    return [[segment, targets.get(key)] for key, segment in sources.items()]
