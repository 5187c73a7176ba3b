"""Letters of one script that pass for those of another, as in spam and in text from a scanner."""

from collections.abc import Sequence
from functools import cache

import regex

from .items import Item, blanked
from .languages import script_of
from .words import LETTERS

# Latin, Cyrillic and Greek letters that most fonts draw alike.
_SAME_SHAPES = (
    "aа cс eе iі jј oоο pр sѕ vν xх yу äӓ öӧ ëё "
    "AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YΥ ZΖ ГΓ ПΠ ФΦ"
)
LOOK_ALIKES = {
    letter: group.replace(letter, "") for group in _SAME_SHAPES.split() for letter in group
}
_SCRIPTS = ("Latn", "Cyrl", "Grek")
_GREEK, _CYRILLIC = regex.compile(r"\p{Grek}"), regex.compile(r"\p{Cyrl}")
_LONGEST_FORMULA = 3  # in ρgh, the Greek letter is meant


def unmasked(line: str, items: Sequence[Item], lang: str) -> str:
    """The line, of the same length, with its disguised words in the language's own letters.

    `items` stay as they are: an address with such a letter is another address.
    """
    script = script_of(lang)
    if script not in _SCRIPTS or not _strangers(script).search(line):
        return line
    text = blanked(line, list(items))
    # Without a word that is truly Cyrillic, even a word that is all look-alikes is in disguise.
    is_all_disguise = script == "Latn" and set(_CYRILLIC.findall(text)) <= _twins(script).keys()
    letters = list(line)
    for word in LETTERS.finditer(text):
        if _is_disguised(word[0], script, is_all_disguise):
            letters[slice(*word.span())] = [_twins(script).get(x, x) for x in word[0]]
    return "".join(letters)


def _is_disguised(word: str, script: str, is_all_disguise: bool) -> bool:
    strangers = _strangers(script).findall(word)
    if not strangers or not set(strangers) <= _twins(script).keys():
        return False
    if script != "Grek" and _GREEK.search(word) and len(word) <= _LONGEST_FORMULA:
        return False
    return len(strangers) < len(word) or (is_all_disguise and bool(_CYRILLIC.search(word)))


@cache
def _strangers(script: str) -> "regex.Pattern[str]":
    others = "".join(rf"\p{{{other}}}" for other in _SCRIPTS if other != script)
    return regex.compile(f"[{others}]")


@cache
def _twins(script: str) -> dict[str, str]:
    """For the letters of other scripts, those of this one that look the same."""
    twins = {}
    for group in _SAME_SHAPES.split():
        strangers = _strangers(script).findall(group)
        for own in set(group) - set(strangers):
            twins.update(dict.fromkeys(strangers, own))
    return twins
