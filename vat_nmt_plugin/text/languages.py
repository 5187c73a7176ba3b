"""What a language code means. All parsing of such codes happens here."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from string import ascii_lowercase

import langcodes

# Scripts that put no space between words, and those of them that put none between sentences.
_NO_SENTENCE_SPACE = ("Hans", "Hant", "Hani", "Jpan")
_NO_WORD_SPACE = (*_NO_SENTENCE_SPACE, "Thai", "Laoo", "Khmr", "Mymr", "Tibt")
_CODE = re.compile(r"[A-Za-z]+([-_]([A-Za-z]{2}|[A-Za-z]{4}|\d{3}))*")
_CODE_WITH_SCRIPT = re.compile(r"[A-Za-z]+[-_][A-Za-z]{4}\b")
_SAME_LANGUAGE, _SAME_SCRIPT, _SAME_CODE = 1, 2, 3


@cache
def base_language(code: str) -> str:
    """`zh` for zh, zho, cmn, zh-CN and zho_Hans. A private code stands for itself."""
    if not langcodes.tag_is_valid(code):
        return code.casefold().replace("_", "-").partition("-")[0]
    return langcodes.get(code).prefer_macrolanguage().language or code


@cache
def script_of(code: str) -> str:
    """The ISO 15924 name of the script that the code states, or that its language mostly uses."""
    known = code if langcodes.tag_is_valid(code) else base_language(code)
    if not langcodes.tag_is_valid(known):
        return "Latn"
    return langcodes.get(known).prefer_macrolanguage().maximize().script or "Latn"


def closeness(name: str, code: str) -> int:
    """How well the name of a column or file fits a language code: from 0, not at all, to 3.

    For `de`, each of de, DE-AT, deu, deu_Latn, German and Deutsch fits. For `de-CH`, DE-AT fails.
    """
    name = name.strip()
    if name.casefold().replace("_", "-") == code.casefold().replace("_", "-"):
        return _SAME_CODE
    if name.casefold() in _names_of(base_language(code)):
        return _SAME_SCRIPT
    if not _CODE.fullmatch(name) or base_language(name) != base_language(code):
        return 0
    if langcodes.tag_is_valid(name) and langcodes.tag_is_valid(code):
        found, wanted = langcodes.get(name), langcodes.get(code)
        if (found.script, found.territory) == (wanted.script, wanted.territory):
            return _SAME_CODE
        if found.territory and wanted.territory and found.territory != wanted.territory:
            return 0
    if script_of(name) == script_of(code):
        return _SAME_SCRIPT
    return 0 if _CODE_WITH_SCRIPT.match(code) else _SAME_LANGUAGE


def is_language_code(code: str) -> bool:
    return langcodes.tag_is_valid(code)


def is_language_name(name: str) -> bool:
    """Whether it is a two-letter code or the English name of a language that has one."""
    return name.strip().casefold() in _common_names()


@cache
def _common_names() -> frozenset[str]:
    codes = map("".join, product(ascii_lowercase, repeat=2))
    known = [code for code in codes if langcodes.tag_is_valid(code)]
    return frozenset([*known, *(langcodes.get(code).display_name().casefold() for code in known)])


def closest(names: Sequence[str], code: str, other: str) -> list[int]:
    """The places of the names that fit `code` best, but for those that fit `other` better."""
    fits = [_fit(name, code, other) for name in names]
    best = max(fits, default=0)
    return [place for place, fit in enumerate(fits) if fit == best > 0]


@lru_cache(maxsize=1024)
def _fit(name: str, code: str, other: str) -> int:
    fit = closeness(name, code)
    return fit if fit > closeness(name, other) else 0


@cache
def _names_of(language: str) -> frozenset[str]:
    """What it is called in any language."""
    from language_data.names import code_to_names  # loads its tables

    return frozenset(name.casefold() for name in code_to_names(language).values())


def has_word_spaces(code: str) -> bool:
    return script_of(code) not in _NO_WORD_SPACE


def sentence_space(code: str) -> str:
    """What the language puts between two sentences."""
    return "" if script_of(code) in _NO_SENTENCE_SPACE else " "
