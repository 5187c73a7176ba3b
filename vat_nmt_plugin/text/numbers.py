"""Whether two numbers are the same, however each language writes or spells them."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from .languages import base_language, has_word_spaces

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

NUMBER = r"(?:\d{1,3}(?:[\ \u00a0\u202f\u2009'’]\d{3}(?!\d))+|\d+)(?:[.,:٫٬]\d+)*"
_SIGNED = re.compile(rf"((?<![\w.,)])[-−])?({NUMBER})")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([.,])\d{2,3})?(?:\2\d{2,3})*(?<=\d{3}))(?:[.,](\d+))?")
_FRACTION = re.compile(r"(\d+)[.,](\d+)")
_TIME = re.compile(r"([01]?\d|2[0-4])[:.]([0-5]\d)")
_AFTERNOON = re.compile(r"\s?p\.?\s?m\b", re.I)
_NEXT_WORD = re.compile(r"\s?([^\W\d_]+)")
_SCALES = (3, 4, 6, 8, 9, 12)  # powers of ten that have a word in some language
_MOST_DIGITS = 12  # of a number that anyone would spell out


class Number(NamedTuple):
    start: int
    end: int
    readings: frozenset[str]  # the values that it can stand for, each in one notation


def find_numbers(text: str, lang: str) -> Iterator[Number]:
    for found in _SIGNED.finditer(text):
        readings = _readings(found[2])
        after = text[found.end() : found.end() + 30]
        if _AFTERNOON.match(after):
            readings |= {_twelve_hours_later(reading) for reading in readings}
        elif power := _scale(after, lang):
            readings |= {_scaled(reading, power) for reading in readings}
        sign = "-" if found[1] else ""
        yield Number(*found.span(), frozenset(sign + reading for reading in readings))


def find_spelt(readings: frozenset[str], text: str, lang: str) -> tuple[int, int] | None:
    """Where the text has one of these values in words."""
    edges = (r"(?<![\w-])", r"(?!\w)") if has_word_spaces(lang) else ("", "")
    for spelling in _spellings_of(readings, lang):
        if found := re.search(re.escape(spelling).join(edges), text, re.I):
            return found.span()
    return None


def is_spelt_within(readings: frozenset[str], text: str, lang: str) -> bool:
    """Also as a part of a word, like the three of `Dreijähriger`."""
    return any(spelling in text.lower() for spelling in _spellings_of(readings, lang))


def _readings(written: str) -> set[str]:
    """`1.000` is a thousand or one and no thousandths. `3,5` is never 35."""
    marks = {"٫": ".", "٬": "", "'": "", "’": ""}
    digits = (str(unicodedata.decimal(x, marks.get(x, x.strip()))) for x in written)
    plain = "".join(digits)
    readings = {plain}
    if (grouped := _GROUPED.fullmatch(plain)) and grouped[2]:
        readings.add(_with_fraction(re.sub("[.,]", "", grouped[1]), grouped[3] or ""))
    if fraction := _FRACTION.fullmatch(plain):
        readings.add(_with_fraction(fraction[1], fraction[2]))
    if time := _TIME.fullmatch(plain):
        readings.add(f"{int(time[1])}" if time[2] == "00" else f"{int(time[1])}:{time[2]}")
    return readings


def _with_fraction(whole: str, fraction: str) -> str:
    return whole if fraction in ("", "00") else f"{whole}.{fraction}"


def _twelve_hours_later(reading: str) -> str:
    hour, colon, minutes = reading.partition(":")
    return f"{int(hour) + 12}{colon}{minutes}" if hour.isdecimal() and len(hour) < 3 else reading


def _scaled(reading: str, power: int) -> str:
    if not re.fullmatch(r"\d{1,12}(\.\d{1,12})?", reading):
        return reading
    return f"{Decimal(reading).scaleb(power).normalize():f}"


def _scale(after: str, lang: str) -> int:
    """6 if the text goes on with the language's word for a million, and so on; or else 0."""
    if not (word := _NEXT_WORD.match(after)):
        return 0
    name = word[1].lower() if has_word_spaces(lang) else word[1][0]
    return _scale_words(lang).get(name, 0)


@cache
def _scale_words(lang: str) -> dict[str, int]:
    words = {}
    for power in _SCALES[::-1]:  # the smallest wins, for the "thousand" of "ten thousand"
        for count in (1, 2, 5):
            for spelling in _spellings(count * 10**power, lang, ordinals=False):
                words[spelling.split()[-1] if has_word_spaces(lang) else spelling[-1]] = power
    return words


def _spellings_of(readings: frozenset[str], lang: str) -> list[str]:
    values = [x for x in sorted(readings) if x.isdecimal() and len(x) <= _MOST_DIGITS]
    values = [value for value in values if value == str(int(value))]  # 007 is not seven
    return [spelling for value in values for spelling in _spellings(int(value), lang)]


@lru_cache(10_000)
def _spellings(value: int, lang: str, ordinals: bool = True) -> tuple[str, ...]:
    """In every gender and case that Unicode's rules know, the longest first."""
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    found: set[str] = set()
    purposes = [FormatPurpose.CARDINAL, *([FormatPurpose.ORDINAL] if ordinals else [])]
    speller = _speller(base_language(lang))
    for purpose in purposes:
        try:
            forms = speller.format_number(value, purpose).text_by_ruleset if speller else {}
        except (RbnfError, ValueError):  # the language has no such rules
            continue
        found.update(form.lower() for form in forms.values() if not re.search(r"\d", form))
    return tuple(sorted(filter(None, found), key=lambda form: (-len(form), form)))


@cache
def _speller(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine  # most text has no number that needs it

    known = language in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(language) if known else None
