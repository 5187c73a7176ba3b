"""The one way from raw lines to a model's sentences, and back."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import regex

from .glossary import Glossary
from .items import APPENDAGES, Item, find_items, without_overlap
from .languages import sentence_space
from .look_alikes import unmasked
from .protection import Translated, translate_segments
from .sentence_model import SentenceModel, Translation
from .sentences import Segment, SplitLine, split_line
from .unicode_form import canonical

# Some programs end a line at these, and would count more lines than there are.
_OTHER_LINE_ENDS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_WORD_BEYOND_ASCII = regex.compile(r"(?<![\p{L}\p{M}])(?:(?!\p{ASCII})[\p{L}\p{M}])++(?!\p{L})")
_NO_WORD_BETWEEN = regex.compile(r" *|[^\p{L}\s]{1,3}")
_FINAL_STOP = re.compile(r"(?<![.。])[.。]$")


class TextPath:
    def __init__(self, model: SentenceModel, glossary: Glossary | None = None) -> None:
        self.model, self.glossary = model, glossary

    def translate(self, lines: Sequence[str], nbest: int = 1) -> list[list[Translation]]:
        """For each line up to `nbest` translations, the best first."""
        lines = [_OTHER_LINE_ENDS.sub(" ", line) for line in lines]
        too_long: set[str] = set()
        split: dict[str, SplitLine] = {}
        done: dict[Segment, Translated] = {}
        waiting = list(dict.fromkeys(lines))
        while waiting:
            split.update((line, self._split(line, too_long)) for line in waiting)
            segments = (segment for line in waiting for segment in split[line].segments)
            new = [segment for segment in dict.fromkeys(segments) if segment not in done]
            done.update(zip(new, translate_segments(self.model, new, nbest), strict=True))
            # A model that drops half of a long sentence gets it again, in parts.
            dropped = {segment for segment in new if done[segment].seems_cut_short}
            too_long.update(segment.words for segment in dropped)
            waiting = [x for x in waiting if dropped and not dropped.isdisjoint(split[x].segments)]
        joined = {line: self._joined(line, split[line], done, nbest) for line in split}
        return [joined[line] for line in lines]

    def _split(self, line: str, too_long: set[str]) -> SplitLine:
        def fits(words: str) -> bool:
            return words not in too_long and self.model.fits(words)

        line = canonical(line)
        items = find_items(line)
        line = unmasked(line, items, self.model.src)
        return split_line(line, self._completed(line, items), self.model.src, fits)

    def _completed(self, line: str, items: list[Item]) -> list[Item]:
        """With the glossary's terms, and the words that the model cannot read."""
        if self.glossary:
            # A term such as "Windows 11" wins over a number, but none is found inside an address.
            firm = [item for item in items if item.kind not in ("number", "symbol")]
            terms = list(self.glossary.find(line))
            whole = [term for term in terms if _holds_whole_items(term, firm)]
            items = without_overlap([*whole, *items])
        if unreadable := self._unreadable(line):
            items = without_overlap([*items, *unreadable])
        return _merged(line, items)

    def _unreadable(self, line: str) -> list[Item]:
        """Words of which the model knows no letter."""
        alphabet = self.model.alphabet
        if alphabet.knows_all(line):
            return []
        words = _WORD_BEYOND_ASCII.finditer(line)
        return [
            Item("foreign", x[0], *x.span()) for x in words if not any(map(alphabet.knows, x[0]))
        ]

    def _joined(
        self, line: str, split: SplitLine, done: dict[Segment, Translated], nbest: int
    ) -> list[Translation]:
        """A line's score is the mean of its sentences' scores."""
        if not split.segments:
            return [Translation(line, 0.0)]
        gaps = [*map(self._gap, split.gaps[1:-1]), split.gaps[-1]]
        best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        options = [done[segment].best_first for segment in split.segments]
        if nbest == 1:
            best = [(sum(own[0].score for own in options), (0,) * len(options))]
        else:
            for own in options:
                longer = [
                    (total + own[rank].score, (*ranks, rank))
                    for (total, ranks), rank in product(best, range(len(own)))
                ]
                best = sorted(longer, key=lambda choice: -choice[0])[:nbest]
        translations: dict[str, Translation] = {}
        for total, ranks in best:
            parts = [split.gaps[0]]
            for segment, own, rank, gap in zip(split.segments, options, ranks, gaps, strict=True):
                parts += [_ended_like(segment, own[rank].text), gap]
            text = unicodedata.normalize("NFC", "".join(parts))
            translations.setdefault(text, Translation(text, total / len(options)))
        return list(translations.values())

    def _gap(self, gap: str) -> str:
        """The line's own, unless only one of the languages puts a space between sentences."""
        ours, theirs = sentence_space(self.model.src), sentence_space(self.model.tgt)
        if ours == theirs:
            return gap
        if not theirs:
            return "" if gap == " " else gap
        return gap if re.search(r"\s", gap) else re.sub(r"^(</[^<>]*>)*", r"\g<0> ", gap)


def _holds_whole_items(term: Item, items: list[Item]) -> bool:
    touched = [item for item in items if item.start < term.end and item.end > term.start]
    return all(term.start <= x.start and x.end <= term.end and not x.is_mark for x in touched)


def _merged(line: str, items: list[Item]) -> list[Item]:
    """Neighbours such as `%1/%2` or `3-5` travel as one."""
    merged: list[Item] = []
    for item in items:
        last = merged[-1] if merged else None
        if (
            last
            and not any(x.is_mark or x.kind == "term" for x in (last, item))
            and _NO_WORD_BETWEEN.fullmatch(line, last.end, item.start)
        ):
            alike = last.kind in APPENDAGES and item.kind in APPENDAGES
            kind = last.kind if alike else "sequence"
            merged[-1] = Item(kind, "", last.start, item.end)
        else:
            merged.append(item)
    return [replace(item, text=line[item.start : item.end]) for item in merged]


def _ended_like(segment: Segment, translation: str) -> str:
    """A model ends a clause as if it were a sentence."""
    if not segment.goes_on or segment.text[-1] in ".。":
        return translation
    return _FINAL_STOP.sub(segment.text[-1] if segment.text[-1] in ",;:" else "", translation)
