"""What a model is shown of a sentence with items, and whether its output has kept them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import regex

from .alignment import Span
from .items import Item, find_items
from .numbers import Number, find_numbers, find_spelt, is_spelt_within
from .placeholders import SIGN
from .placing import Edit, LeftOut
from .sentences import Segment

# Stand-ins for a model that has not learnt the sign. Any model has met small numbers.
_SMALL_NUMBERS = ("4", "5", "6", "3", "7", "8", "9", "10", "12", "11")
_UNITS = regex.compile(r"[%‰°\p{Sc}]")
_LATIN_LETTER = regex.compile(r"\p{Latin}")
_NEVER_INVENTED = ("address", "variable", "tag", "break")


class Disguise(IntEnum):
    """An item that the model loses is given the next one."""

    NONE = 0
    STAND_IN = 1
    LEFT_OUT = 2


class Slot(NamedTuple):
    """An item in the text that the model sees."""

    position: int  # among the sentence's items
    item: Item
    stand_in: str  # empty if the item is there as it is
    # A stand-in is a word of its own, so it may have been given spaces.
    space_before: bool = False
    space_after: bool = False


@dataclass
class Draft:
    text: str = ""
    slots: list[Slot] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    @property
    def has_inner_gaps(self) -> bool:
        """Whether anything was left out between its words, and not just before or after them."""
        return any(0 < gap.place < len(self.text.rstrip()) for gap in self.left_out)

    def write(self, text: str) -> None:
        """With single spaces, so that the places noted so far stay true."""
        text = re.sub(r"\s+", " ", text)
        self.text += text.lstrip() if self.text[-1:] in ("", " ") else text


@dataclass
class Findings:
    """What became of a draft's items in one output."""

    edits: list[Edit] = field(default_factory=list)  # from stand-ins to their items
    lost: list[int] = field(default_factory=list)
    strays: list[Span] = field(default_factory=list)  # signs and items that nothing called for
    stray_numbers: list[Number] = field(default_factory=list)


def draft_of(segment: Segment, disguises: Sequence[Disguise], lang: str, signs: bool) -> Draft:
    draft, text, done = Draft(), segment.text, 0
    numbers = _unused_numbers(segment.text, lang)
    for index, (item, disguise) in enumerate(zip(segment.items, disguises, strict=True)):
        draft.write(text[done : item.start])
        before, after = text[item.start - 1 : item.start], text[item.end : item.end + 1]
        done = item.end
        if disguise == Disguise.NONE:
            draft.slots.append(Slot(index, item, ""))
            draft.write(item.text)
        elif disguise == Disguise.STAND_IN and (stand_in := _stand_in(item, numbers, signs)):
            spaces = draft.text[-1:] not in ("", " "), after.isalnum() or after == "-"
            draft.slots.append(Slot(index, item, stand_in, *spaces))
            draft.write(" " * spaces[0] + stand_in + " " * spaces[1])
        else:
            if before.isspace() and after and after in ".,;:!?":
                draft.text = draft.text.rstrip()
            draft.left_out.append(LeftOut(item, len(draft.text), before.isspace(), after.isspace()))
            if before.isalnum() and after.isalnum() and not (item.opens or item.closes):
                draft.write(" ")
    draft.write(text[done:])
    return draft


def _stand_in(item: Item, numbers: Iterator[str], signs: bool) -> str:
    """A model takes the sign for a name. At the start it would go on with a subject of its own."""
    if signs and item.kind != "number" and item.start > 0:
        return SIGN
    return next(numbers, SIGN if signs else "")


def _unused_numbers(source: str, lang: str) -> Iterator[str]:
    for number in _SMALL_NUMBERS:
        if number not in source and not is_spelt_within(frozenset([number]), source, lang):
            yield number


def examine(draft: Draft, output: str, src: str, tgt: str) -> Findings:
    findings, unclaimed = Findings(), _Unclaimed(output, tgt)
    signs = [slot for slot in draft.slots if slot.stand_in == SIGN]
    copied = [slot for slot in draft.slots if not slot.stand_in and slot.item.kind != "number"]
    numbers = [slot for slot in draft.slots if slot not in signs and slot not in copied]

    for slot in sorted(copied, key=lambda slot: -len(slot.item.wanted)):
        if not unclaimed.take_text(slot.item.wanted):
            findings.lost.append(slot.position)
    written = unclaimed.take_all(SIGN)
    if len(written) == len(signs):
        findings.edits += map(_restoring, signs, written, [output] * len(signs))
    else:  # nothing tells which of them is missing
        findings.lost += [slot.position for slot in signs]
        findings.strays += written
    for slot in numbers:
        span = unclaimed.take_number(slot.stand_in or slot.item.text, src)
        if not span:
            findings.lost.append(slot.position)
        elif slot.stand_in:
            findings.edits.append(_restoring(slot, span, output))

    rest = unclaimed.text
    findings.strays += [(x.start, x.end) for x in find_items(rest) if x.kind in _NEVER_INVENTED]
    findings.stray_numbers = [
        number
        for number in find_numbers(rest, tgt)
        if not is_spelt_within(number.readings, draft.text, src)
    ]
    return findings


def _restoring(slot: Slot, span: Span, output: str) -> Edit:
    """Spaces that the stand-in was given go again, unless a word would then touch the item."""
    start, end = span
    if slot.space_before and re.search(r"[^\w\s] $", output[:start]):
        start -= 1
    if slot.space_after and re.match(r" [^\w\s]", output[end:]):
        end += 1
    if slot.item.kind != "number" and not slot.space_after and _LATIN_LETTER.match(output, end):
        return Edit(start, end, f"{slot.item.wanted} ")  # or `%s` and `side` would be one word
    return Edit(start, end, slot.item.wanted)


class _Unclaimed:
    """An output, in which each stretch can count for one item only."""

    def __init__(self, text: str, lang: str) -> None:
        self.text, self.lang = text, lang

    def take_text(self, wanted: str) -> Span | None:
        word = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Nd}_]"
        before = f"(?<!{word})" if wanted[0].isalnum() else ""
        after = f"(?!{word})" if wanted[-1].isalnum() else ""
        found = regex.search(before + regex.escape(wanted) + after, self.text)
        return self._take(found.span()) if found else None

    def take_all(self, sign: str) -> list[Span]:
        return [self._take(found.span()) for found in re.finditer(sign, self.text)]

    def take_number(self, written: str, lang: str) -> Span | None:
        """In digits of any notation or in words, and with its currency or unit sign."""
        if not all(map(self.take_text, _UNITS.findall(written))):
            return None
        readings = next(find_numbers(written, lang)).readings
        for number in find_numbers(self.text, self.lang):
            if number.readings & readings:
                return self._take((number.start, number.end))
        spelt = find_spelt(readings, self.text, self.lang)
        return self._take(spelt) if spelt else None

    def _take(self, span: Span) -> Span:
        start, end = span
        self.text = self.text[:start] + "|" * (end - start) + self.text[end:]
        return span
