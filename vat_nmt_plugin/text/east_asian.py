"""The slips of people who type Chinese and Japanese."""

import unicodedata
from functools import cache
from random import Random

import regex

_HAN = regex.compile(r"\p{Han}")
_KANA_GAP = ord("ァ") - ord("ぁ")
_HIRAGANA = [chr(code) for code in range(ord("ぁ"), ord("ゖ") + 1)]
_OTHER_KANA = {kana: chr(ord(kana) + _KANA_GAP) for kana in _HIRAGANA}
_OTHER_KANA |= {katakana: hiragana for hiragana, katakana in _OTHER_KANA.items()}
_SMALL_AS_LARGE = dict(
    zip("ぁぃぅぇぉっゃゅょァィゥェォッャュョ", "あいうえおつやゆよアイウエオツヤユヨ", strict=True)
)
_WIDE_GAP = ord("！") - ord("!")
# The commonest characters come first in each legacy encoding, in these rows.
_COMMON_ROWS = {"gb2312": range(0xB0, 0xD8), "big5": range(0xA4, 0xC7)}


def homophone(word: str, rng: Random, is_traditional: bool) -> str:
    """Another character with the same pinyin, as when the wrong one is picked from a list."""
    from pypinyin import lazy_pinyin  # loads its dictionaries

    alike = _by_sound("big5" if is_traditional else "gb2312")
    choices = {}
    for place, sound in enumerate(lazy_pinyin(word, errors=list)):  # type: ignore[arg-type]
        others = [character for character in alike.get(sound, ()) if character != word[place]]
        if others and _HAN.match(word[place]):
            choices[place] = others
    if not choices:
        return word
    place = rng.choice(list(choices))
    return word[:place] + rng.choice(choices[place]) + word[place + 1 :]


@cache
def _by_sound(encoding: str) -> dict[str, list[str]]:
    from pypinyin import lazy_pinyin

    alike: dict[str, list[str]] = {}
    for row in _COMMON_ROWS[encoding]:
        for cell in range(0x40, 0xFF):
            character = bytes([row, cell]).decode(encoding, "ignore")
            if _HAN.fullmatch(character):
                alike.setdefault(lazy_pinyin(character)[0], []).append(character)
    return alike


def wrong_kana(word: str, rng: Random) -> str:
    """The other syllabary, a small kana written large, or a voicing mark left off."""
    slips = [
        "".join(_OTHER_KANA.get(character, character) for character in word),
        "".join(_SMALL_AS_LARGE.get(character, character) for character in word),
        "".join(
            unicodedata.normalize("NFD", character)[0] if character in _OTHER_KANA else character
            for character in word
        ),
    ]
    return rng.choice([slip for slip in slips if slip != word] or [word])


def other_width(word: str) -> str:
    """Latin letters and digits become wide, and wide ones, punctuation and katakana narrow."""
    return "".join(_other_widths().get(character, character) for character in word)


@cache
def _other_widths() -> dict[str, str]:
    others = {}
    for narrow in map(chr, range(ord("!"), ord("~") + 1)):
        wide = chr(ord(narrow) + _WIDE_GAP)
        others[wide] = narrow
        if narrow.isalnum():
            others[narrow] = wide
    for letter in map(chr, range(ord("｡"), ord("ﾝ") + 1)):
        for narrow in (letter, f"{letter}ﾞ", f"{letter}ﾟ"):
            if len(wide := unicodedata.normalize("NFKC", narrow)) == 1:
                others[wide] = narrow
    return others
