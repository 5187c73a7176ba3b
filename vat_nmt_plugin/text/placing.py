"""Where the items that a model never saw belong in its translation. Pairs stay well nested."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .alignment import Alignment, Span, best_border, best_range
from .items import Item


class LeftOut(NamedTuple):
    item: Item
    place: int  # in the text that the model saw
    space_before: bool
    space_after: bool


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass
class _Pair:
    """A tag whose partner is in another sentence reaches to the edge of this one."""

    opening: LeftOut | None = None
    closing: LeftOut | None = None
    inner: list["_Pair | LeftOut"] = field(default_factory=list)


_DEEPEST = 100  # tags that are nested deeper stay in their order, as single marks


def insertions(left_out: Sequence[LeftOut], alignment: Alignment, target: str) -> list[Edit]:
    """In the order in which those at one place have to be written."""
    placer = _Placer(alignment, target)
    return list(placer.within(_nested(left_out), 0, len(alignment.target)))


def _nested(left_out: Sequence[LeftOut]) -> list[_Pair | LeftOut]:
    open_pairs, wrapped = [_Pair()], 0
    for mark in left_out:
        names = [pair.opening and pair.opening.item.opens for pair in open_pairs]
        if mark.item.closes and mark.item.closes in names:
            while names.pop() != mark.item.closes:
                open_pairs.pop()
            open_pairs.pop().closing = mark
        elif len(open_pairs) + wrapped > _DEEPEST or not (mark.item.opens or mark.item.closes):
            open_pairs[-1].inner.append(mark)
        elif mark.item.opens:
            open_pairs[-1].inner.append(pair := _Pair(mark))
            open_pairs.append(pair)
        else:
            open_pairs = [_Pair(inner=[_Pair(None, mark, open_pairs[0].inner)])]
            wrapped += 1
    return open_pairs[0].inner


@dataclass
class _Placer:
    alignment: Alignment
    target: str

    def within(self, parts: list[_Pair | LeftOut], first: int, last: int) -> Iterator[Edit]:
        """Edits that put `parts` among the target's units from `first` up to `last`."""
        spans = self._spans(parts, first, last)
        for index in sorted(spans, key=lambda index: (spans[index], index)):
            part, (start, end) = parts[index], spans[index]
            if isinstance(part, LeftOut):
                yield self._single(part, start, first, last)
                continue
            low, high = self._characters(start, end, first)
            if part.opening:
                yield Edit(low, low, part.opening.item.text)
            for edit in self.within(part.inner, start, end):
                place = min(max(edit.start, low), high)
                yield Edit(place, place, edit.text)
            if part.closing:
                yield Edit(high, high, part.closing.item.text)

    def _spans(self, parts: list[_Pair | LeftOut], first: int, last: int) -> dict[int, Span]:
        """No two pairs share a unit. Those that are tied to an edge choose first."""
        spans: dict[int, Span] = {}
        whole_pairs = []
        low, high, border = first, last, first
        for index, part in enumerate(parts):
            if isinstance(part, LeftOut):  # these keep their order
                border = self._border(part, border, last)
                spans[index] = border, border
            elif part.opening and part.closing and part.opening.place < part.closing.place:
                whole_pairs.append((index, part.opening.place, part.closing.place))
            elif part.opening and part.closing:  # round no word
                border = self._border(part.opening, border, last)
                spans[index] = border, border
            elif part.closing:
                low = self._border(part.closing, low, high)
                spans[index] = first, low
            elif part.opening:
                high = self._border(part.opening, low, high)
                spans[index] = high, last
        free = [(low, high)]
        leanings = {index: self.alignment.leaning(*source) for index, *source in whole_pairs}
        for index in sorted(leanings, key=lambda index: -leanings[index].max(initial=-1)):
            start, end = spans[index] = best_range(leanings[index], free) or (low, low)
            free = [run for a, b in free for run in ((a, min(b, start)), (max(a, end), b))]
            free = [(a, b) for a, b in free if a < b]
        return spans

    def _border(self, mark: LeftOut, first: int, last: int) -> int:
        return best_border(self.alignment.leaning(0, mark.place), first, last)

    def _characters(self, start: int, end: int, first: int) -> Span:
        units = self.alignment.target
        if start < end:
            return units[start][0], units[end - 1][1]
        place = units[start - 1][1] if start > first else self._start_of(start)
        return place, place

    def _start_of(self, unit: int) -> int:
        units = self.alignment.target
        return units[unit][0] if unit < len(units) else len(self.target)

    def _single(self, mark: LeftOut, border: int, first: int, last: int) -> Edit:
        """It clings to the same side as in the source. What stands for a word touches none."""
        is_word = not mark.item.is_mark
        text = mark.item.wanted
        place = self._start_of(border)
        clings_to_next = border < last and mark.space_before and not mark.space_after
        if border == first or (clings_to_next and self.target[place] not in ".,;:!?"):
            spaced = place < len(self.target) and (mark.space_after or is_word)
            return Edit(place, place, text + " " * spaced)
        place = self.alignment.target[border - 1][1]
        touches_word = is_word and self.target[place : place + 1].isalnum()
        return Edit(place, place, " " * (mark.space_before or is_word) + text + " " * touches_word)
