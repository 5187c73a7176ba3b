"""A line as sentences, and what lies between them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import regex
import sentencex

from .alignment import units_of
from .items import Item, blanked
from .languages import base_language

_LETTER = regex.compile(r"\p{L}")
_INNER_STOP = regex.compile(r"[\p{Sentence_Terminal};…].*\w")
_QUOTED = re.compile(r"""[^"„“”«»‹›‚‘()\[\]「」『』（）]+""")
_AFTER_STOP = regex.compile(r"(?<=[.!?]\s+)\p{Ll}")
# A German noun has its capital after an ordinal too, so the library takes "der 2." for an end.
_GERMAN_ORDINAL = re.compile(
    r"(?:^|\b(?:d(?:er|ie|as|e[mns])|[aiz]u?[mr]|vom|beim|ins|(?:[msd]ein|ihr|jed)e[mnrs]?)\s)"
    r"\d{1,3}\.\s*$",
    re.I,
)
# Bullets, dashes, headings' hashes and the numbers of a list.
_LEADER = re.compile(r"\s*(?:(?:[-–—*•·◦▪>#=|]+|\(?\d{1,2}\))\s+)*")
_CLAUSE_ENDS = (";:；：.!?", ",，、،–—")  # the stronger ones first

Span = tuple[int, int]


@dataclass(frozen=True)
class Segment:
    """A sentence, or a part of one that is too long. Its items count from its own start."""

    text: str
    items: tuple[Item, ...] = ()
    goes_on: bool = False  # in the next segment
    words: str = ""  # the text without its marks, by which its length is judged


class SplitLine(NamedTuple):
    segments: list[Segment]
    gaps: list[str]  # before, between and after them: spaces, marks, and text without words


def split_line(line: str, items: list[Item], lang: str, fits: Callable[[str], bool]) -> SplitLine:
    """Sentences that the model does not `fit` are cut into clauses, or else between words."""
    splitter = _Splitter(line, items, lang, fits)
    segments, gaps, done = [], [], 0
    for sentence in splitter.sentences():
        parts = list(splitter.fitting(sentence))
        for part in parts:
            start, end = splitter.with_own_tags(part, done)
            own = tuple(item.moved(-start) for item in splitter.items_in(start, end))
            segments.append(Segment(line[start:end], own, part != parts[-1], splitter.seen(part)))
            gaps.append(line[done:start])
            done = end
    return SplitLine(segments, [*gaps, line[done:]])


class _Splitter:
    def __init__(
        self, line: str, items: list[Item], lang: str, fits: Callable[[str], bool]
    ) -> None:
        self.line, self.items, self.lang, self.fits = line, items, base_language(lang), fits
        self.starts = [item.start for item in items]
        # Views of the line, each as long as it. In `prose`, a mark is spaces and a name is a word.
        self.unmarked = self.prose = self.words = line
        if items:
            names = [item for item in items if not item.is_mark and item.kind != "number"]
            self.unmarked = blanked(line, [item for item in items if item.is_mark])
            self.prose = blanked(self.unmarked, names, "Ẋ")
            self.words = blanked(line, [item for item in items if item.kind != "term"])

    def items_in(self, start: int, end: int) -> list[Item]:
        return self.items[bisect_left(self.starts, start) : bisect_left(self.starts, end)]

    def seen(self, span: Span) -> str:
        """About as much as the model will see of it."""
        return self.unmarked[span[0] : span[1]]

    def sentences(self) -> Iterator[Span]:
        breaks = [item.end for item in self.items if item.kind == "break"]
        for first, last in pairwise([0, *breaks, len(self.line)]):
            ends = _sentence_ends(self.prose[first:last], self.lang)
            for start, end in pairwise([first, *(first + end for end in ends), last]):
                leader = _LEADER.match(self.prose, start, end)
                yield self._trimmed(leader.end() if leader else start, end)

    def fitting(self, span: Span) -> Iterator[Span]:
        """The parts that have words to translate."""
        start, end = span
        if not _LETTER.search(self.words, start, end):
            return
        if self.fits(self.seen(span)) or (cut := self._best_cut(start, end)) is None:
            yield span
            return
        yield from self.fitting(self._trimmed(start, cut))
        yield from self.fitting(self._trimmed(cut, end))

    def with_own_tags(self, span: Span, free_from: int) -> Span:
        """Widened by the tags at its edges whose partners are inside, since those may move."""
        start, end = span
        unopened, unclosed = _unpaired(self.items_in(start, end))
        before = bisect_left(self.starts, start) - 1
        while unopened and before >= 0 and (item := self.items[before]).start >= free_from:
            if not item.is_mark or item.kind == "break" or self.prose[item.end : start].strip():
                break
            if item.opens != unopened.pop(0):
                break
            start, before = item.start, before - 1
        for item in self.items[(after := bisect_left(self.starts, end)) : after + len(unclosed)]:
            if self.prose[end : item.start].strip() or item.closes != unclosed.pop():
                break
            end = item.end
        return start, end

    def _trimmed(self, start: int, end: int) -> Span:
        text = self.prose[start:end]
        start += len(text) - len(text.lstrip())
        return start, start + len(text.strip())

    def _best_cut(self, start: int, end: int) -> int | None:
        """After the strongest punctuation that is not near an edge, and as central as can be."""
        inside_items = {
            place for item in self.items_in(start, end) for place in range(item.start + 1, item.end)
        }
        text = self.prose[start:end]
        places = [start + unit[0] for unit in units_of(text)[1:] if _may_begin(text, unit[0])]
        places = [place for place in places if place not in inside_items]
        middle, reach = (start + end) / 2, (end - start) * 0.35
        central = [place for place in places if abs(place - middle) <= reach]
        for marks in _CLAUSE_ENDS:
            if after_mark := [x for x in central if self.prose[x - 2 : x].strip()[-1:] in {*marks}]:
                places = after_mark
                break
        return min(places, key=lambda place: abs(place - middle), default=None)


def _may_begin(text: str, place: int) -> bool:
    """A part begins after a space, or with a word of a script that has no spaces."""
    before = text[place - 1]
    return before.isspace() or (text[place].isalpha() and not (before.isascii() or before in "’-"))


def _unpaired(items: list[Item]) -> tuple[list[str], list[str]]:
    """The names of the closing tags without an opening one, and the other way round."""
    unopened: list[str] = []
    unclosed: list[str] = []
    for item in items:
        if item.opens:
            unclosed.append(item.opens)
        elif item.closes and unclosed[-1:] == [item.closes]:
            unclosed.pop()
        elif item.closes:
            unopened.append(item.closes)
    return unopened, unclosed


def _sentence_ends(text: str, lang: str) -> list[int]:
    """Where each sentence but the first begins."""
    if not _INNER_STOP.search(text):
        return []
    text = re.sub(r"\s", " ", text)
    if text.islower():  # the library looks for a capital, which this writer never uses
        text = _AFTER_STOP.sub(lambda letter: letter[0].upper()[0], text)
    ends = set(_library_ends(text, lang))
    # It keeps a quotation or a bracket whole, however many sentences that holds.
    for stretch in _QUOTED.finditer(text):
        if stretch[0] != text:
            ends.update(stretch.start() + end for end in _library_ends(stretch[0], lang))
    if lang == "de":
        ends = {end for end in ends if not _GERMAN_ORDINAL.search(text, max(end - 20, 0), end)}
    return sorted(ends)


def _library_ends(text: str, lang: str) -> list[int]:
    found = sentencex.get_sentence_boundaries(lang, text)
    return [sentence["start_index"] for sentence in found[1:] if sentence["text"].strip()]
