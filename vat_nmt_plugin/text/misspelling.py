"""Ways to misspell one run of letters. Each returns the word itself only if it cannot apply."""

import string
from collections.abc import Mapping, Sequence
from random import Random

from .keyboards import neighbours
from .words import characters, match_case

Lexicon = Mapping[str, Sequence[str]]  # a lower-cased word -> what may stand in its place

_EXTRA_LETTERS = {"de": "äöüß", "fr": "àâçéèêëîïôùû"}


class Misspeller:
    def __init__(self, rng: Random, layout: str | None, lexicon: Lexicon) -> None:
        self.rng, self.lexicon = rng, lexicon
        self.keys = neighbours(layout) if layout else {}
        self.alphabet = string.ascii_lowercase + _EXTRA_LETTERS.get(layout or "", "")

    def typo(self, word: str) -> str:
        edit = self.rng.choice((self.insert, self.delete, self.substitute))
        return changed if (changed := edit(word)) != word else self.insert(word)

    def insert(self, word: str) -> str:
        letters = characters(word)
        letter = self.rng.choice(self._alphabet_of(letters))
        shouted = word.isupper() and len(letters) > 1
        letters.insert(self.rng.randint(0, len(letters)), _upper(letter) if shouted else letter)
        return "".join(letters)

    def delete(self, word: str) -> str:
        if len(letters := characters(word)) > 1:
            del letters[self.rng.randrange(len(letters))]
        return "".join(letters)

    def substitute(self, word: str) -> str:
        letters = characters(word)
        place = self.rng.randrange(len(letters))
        others = [x for x in self._alphabet_of(letters) if x != letters[place].lower()]
        return self._replace(letters, place, others) if others else word

    def keyboard(self, word: str) -> str:
        letters = characters(word)
        if not (places := [i for i, letter in enumerate(letters) if letter.lower() in self.keys]):
            return word
        place = self.rng.choice(places)
        return self._replace(letters, place, self.keys[letters[place].lower()])

    def swap(self, word: str) -> str:
        return self.rng.choice(inner_swaps(word) or [word])

    def middle_shuffle(self, word: str) -> str:
        letters = characters(word)
        if len(letters) < 4:
            return word
        return letters[0] + self._shuffled(letters[1:-1]) + letters[-1]

    def shuffle(self, word: str) -> str:
        return self._shuffled(characters(word))

    def natural(self, word: str) -> str:
        variants = [match_case(variant, word) for variant in self.lexicon.get(word.lower(), ())]
        return self.rng.choice([variant for variant in variants if variant != word] or [word])

    def _alphabet_of(self, letters: list[str]) -> Sequence[str]:
        """A word in another script draws on its own letters."""
        if letters[0].isascii():
            return self.alphabet
        lowered = [letter.lower() for letter in letters]
        return self.alphabet if any(letter in self.alphabet for letter in lowered) else lowered

    def _replace(self, letters: list[str], place: int, choices: Sequence[str]) -> str:
        letter = self.rng.choice(choices)
        letters[place] = _upper(letter) if letters[place].isupper() else letter
        return "".join(letters)

    def _shuffled(self, letters: list[str]) -> str:
        order = list(letters)
        while order == letters and len(set(letters)) > 1:
            self.rng.shuffle(order)
        return "".join(order)


def inner_swaps(word: str) -> list[str]:
    """Every exchange of two neighbours that keeps the first and last letters (up to the 40th)."""
    x = characters(word)
    places = (i for i in range(1, min(len(x) - 2, 40)) if x[i] != x[i + 1])
    return ["".join([*x[:i], x[i + 1], x[i], *x[i + 2 :]]) for i in places]


def _upper(letter: str) -> str:
    return letter if letter == "ß" else letter.upper()
