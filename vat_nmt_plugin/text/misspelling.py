"""Ways to misspell one run of letters. Each returns the word itself only if it cannot apply."""

import string
import unicodedata
from collections.abc import Mapping, Sequence
from random import Random

from . import east_asian
from .casing import lower, upper
from .keyboards import layout_of, neighbours
from .languages import script_of
from .look_alikes import LOOK_ALIKES
from .words import characters, match_case

Lexicon = Mapping[str, Sequence[str]]  # a lower-cased word -> what may stand in its place

_EXTRA_LETTERS = {"de": "äöüß", "fr": "àâçéèêëîïôùû"}
_FURTHER_LOOK_ALIKES = 0.2  # the chance for each letter after the one that always changes


class Misspeller:
    def __init__(self, rng: Random, lang: str, lexicon: Lexicon) -> None:
        self.rng, self.lang, self.lexicon = rng, lang, lexicon
        layout = layout_of(lang)
        self.keys = neighbours(layout) if layout else {}
        self._has_other_script = script_of(lang) != "Latn"
        self.alphabet = string.ascii_lowercase + _EXTRA_LETTERS.get(layout or "", "")
        if layout and layout not in _EXTRA_LETTERS:
            self.alphabet += "".join(key for key in self.keys if not key.isascii())

    def typo(self, word: str) -> str:
        edit = self.rng.choice((self.insert, self.delete, self.substitute))
        changed = edit(word)
        return self.insert(word) if changed == word else changed

    def insert(self, word: str) -> str:
        letters = characters(word)
        letter = self.rng.choice(self._alphabet_of(letters))
        if word.isupper() and len(letters) > 1:
            letter = self._capital(letter)
        letters.insert(self.rng.randint(0, len(letters)), letter)
        return "".join(letters)

    def delete(self, word: str) -> str:
        letters = characters(word)
        if len(letters) > 1:
            del letters[self.rng.randrange(len(letters))]
        return "".join(letters)

    def substitute(self, word: str) -> str:
        letters = characters(word)
        place = self.rng.randrange(len(letters))
        replaced = lower(letters[place], self.lang)
        others = [letter for letter in self._alphabet_of(letters) if letter != replaced]
        return self._replace(letters, place, others) if others else word

    def keyboard(self, word: str) -> str:
        letters = characters(word)
        keys = [lower(letter, self.lang) for letter in letters]
        places = [place for place, key in enumerate(keys) if key in self.keys]
        if not places:
            return word
        place = self.rng.choice(places)
        return self._replace(letters, place, self.keys[keys[place]])

    def swap(self, word: str) -> str:
        return self.rng.choice(inner_swaps(word) or [word])

    def middle_shuffle(self, word: str) -> str:
        letters = characters(word)
        if len(letters) < 4:
            return word
        return letters[0] + self._shuffled(letters[1:-1]) + letters[-1]

    def shuffle(self, word: str) -> str:
        return self._shuffled(characters(word))

    def stretch(self, word: str) -> str:
        letters = characters(word)
        place = self.rng.randrange(len(letters))
        held = letters[place] if word.isupper() else lower(letters[place], self.lang)
        letters[place] += held * self.rng.randint(2, 4)
        return "".join(letters)

    def look_alike(self, word: str) -> str:
        letters = characters(word)
        places = [place for place, letter in enumerate(letters) if letter in LOOK_ALIKES]
        if not places:
            return word
        certain = self.rng.choice(places)
        for place in places:
            if place == certain or self.rng.random() < _FURTHER_LOOK_ALIKES:
                letters[place] = self.rng.choice(LOOK_ALIKES[letters[place]])
        return "".join(letters)

    def homophone(self, word: str) -> str:
        return east_asian.homophone(word, self.rng, script_of(self.lang) == "Hant")

    def kana(self, word: str) -> str:
        return east_asian.wrong_kana(word, self.rng)

    def unicode(self, word: str) -> str:
        """Other codes for what looks the same."""
        letters = characters(word)
        middle = len(letters) // 2
        variants = [
            unicodedata.normalize("NFD", word),
            word.replace("fi", "\ufb01").replace("fl", "\ufb02"),
            "".join([*letters[:middle], "\u00ad", *letters[middle:]]),  # a soft hyphen
            word + self.rng.choice("\u200b\u200e\u2060"),  # marks without a width
        ]
        return self.rng.choice([variant for variant in variants if variant != word])

    def natural(self, word: str) -> str:
        listed = self.lexicon.get(lower(word, self.lang), ())
        variants = [match_case(variant, word, self.lang) for variant in listed]
        return self.rng.choice([variant for variant in variants if variant != word] or [word])

    def _alphabet_of(self, letters: list[str]) -> Sequence[str]:
        """A word in a script that the keyboard lacks draws on its own letters."""
        lowered = [lower(letter, self.lang) for letter in letters]
        if not self._has_other_script:
            is_known = letters[0].isascii() or any(letter in self.alphabet for letter in lowered)
            return self.alphabet if is_known else lowered
        if letters[0].isascii():
            return string.ascii_lowercase
        return list(self.keys) if any(letter[0] in self.keys for letter in lowered) else lowered

    def _replace(self, letters: list[str], place: int, choices: Sequence[str]) -> str:
        letter = self.rng.choice(choices)
        letters[place] = self._capital(letter) if letters[place].isupper() else letter
        return "".join(letters)

    def _capital(self, letter: str) -> str:
        return letter if letter == "ß" else upper(letter, self.lang)

    def _shuffled(self, letters: list[str]) -> str:
        order = list(letters)
        while order == letters and len(set(letters)) > 1:
            self.rng.shuffle(order)
        return "".join(order)


def inner_swaps(word: str) -> list[str]:
    """Every exchange of two neighbours that keeps the first and last letters (up to the 40th)."""
    letters = characters(word)
    swaps = []
    for place in range(1, min(len(letters) - 2, 40)):
        first, second = letters[place : place + 2]
        if first != second:
            swaps.append("".join([*letters[:place], second, first, *letters[place + 2 :]]))
    return swaps
