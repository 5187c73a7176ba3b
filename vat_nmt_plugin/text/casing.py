"""Upper and lower case, by the language's own rules."""

from functools import cache

from .languages import base_language

# Turkish and Azerbaijani pair i with İ and ı with I. Python knows no language, and pairs i with I.
_DOTTED_UPPER = str.maketrans({"i": "İ"})
_DOTTED_LOWER = str.maketrans({"İ": "i", "I": "ı"})


@cache
def has_dotless_i(lang: str) -> bool:
    return base_language(lang) in ("tr", "az")


def upper(text: str, lang: str) -> str:
    return (text.translate(_DOTTED_UPPER) if has_dotless_i(lang) else text).upper()


def lower(text: str, lang: str) -> str:
    return (text.translate(_DOTTED_LOWER) if has_dotless_i(lang) else text).lower()
