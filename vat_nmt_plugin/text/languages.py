"""What a language code means. All parsing of such codes happens here."""

from functools import cache

import langcodes

# Scripts that put no space between words, and those of them that put none between sentences.
_NO_SENTENCE_SPACE = ("Hans", "Hant", "Hani", "Jpan")
_NO_WORD_SPACE = (*_NO_SENTENCE_SPACE, "Thai", "Laoo", "Khmr", "Mymr", "Tibt")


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


def names_language(name: str, code: str) -> bool:
    """Whether a column's name means the language: de, DE-AT, deu, German or Deutsch for `de`."""
    language = base_language(code)
    if base_language(name) == language:
        return True
    if not langcodes.tag_is_valid(language):
        return False
    known = langcodes.get(language)
    return name.casefold() in (known.display_name().casefold(), known.autonym().casefold())


def has_word_spaces(code: str) -> bool:
    return script_of(code) not in _NO_WORD_SPACE


def sentence_space(code: str) -> str:
    """What the language puts between two sentences."""
    return "" if script_of(code) in _NO_SENTENCE_SPACE else " "
