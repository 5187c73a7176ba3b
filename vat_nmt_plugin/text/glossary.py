"""Terms that have one right translation, or that stay as they are."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from .alignment import units_of
from .casing import lower, upper
from .items import Item
from .unicode_form import canonical


class Glossary:
    """A term matches whole words in any letter case, unless entries differ in case alone."""

    def __init__(self, entries: Mapping[str, str], src: str, tgt: str) -> None:
        """An empty translation keeps the term as the text has it."""
        self.src, self.tgt = src, tgt
        self._spellings: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # in units, by a term's first unit
        for term, translation in entries.items():
            term = " ".join(canonical(term).split())
            if key := self._key(term):
                self._spellings[key][term] = canonical(translation).strip()
                self._lengths[key[0]].add(len(key))

    def find(self, line: str) -> Iterator[Item]:
        """From left to right, the longest term at each place."""
        units, key, place = units_of(line), self._key(line), 0
        while place < len(units):
            lengths = sorted(self._lengths.get(key[place], ()), reverse=True)
            terms = (key[place : place + length] for length in lengths)
            if term := next((term for term in terms if term in self._spellings), None):
                start, end = units[place][0], units[place + len(term) - 1][1]
                text = line[start:end]
                yield Item("term", text, start, end, translation=self._translation(term, text))
            place += len(term) if term else 1

    def _key(self, text: str) -> tuple[str, ...]:
        return tuple(lower(text[start:end], self.src).casefold() for start, end in units_of(text))

    def _translation(self, key: tuple[str, ...], text: str) -> str:
        spellings = self._spellings[key]
        if text in spellings:
            return spellings[text]
        term, translation = next(iter(spellings.items()))
        if text.isupper() and len(text) > 1:
            return upper(translation, self.tgt)
        if text[0].isupper() and term[0].islower():
            return upper(translation[:1], self.tgt) + translation[1:]
        return translation
