"""Text that should pass through unchanged is swapped for a sign that the model copies."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from random import Random

import regex

from .words import NUMBER, URL, digits_of, numbers_in

SIGN = "\ufffc"  # Unicode's object replacement character
_LEAST_DIGITS = 3  # shorter numbers are often rightly spelt out or converted
_CANDIDATE = regex.compile(
    rf"(?P<address>{URL.pattern}|(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+|{SIGN})"
    rf"|(?<![\w.,:])(?P<number>(?>{NUMBER.pattern}))(?!\w)"
    r"|(?P<symbol>(?=\p{S})\X)"
    r"|(?P<word>\p{L}[\p{L}\p{M}]*+)",
    regex.I,
)
_ASCII_ADDRESS = re.compile(r"@|://|www\.", re.I)


@dataclass(frozen=True)
class Masked:
    text: str
    hidden: tuple[str, ...] = ()

    def restore(self, translation: str) -> str:
        """Fill the signs in order. What the model gave no sign goes at the end."""
        hidden, (first, *others) = iter(self.hidden), translation.split(SIGN)
        filled = first + "".join(next(hidden, "") + text for text in others)
        return " ".join(filter(None, [*filled.split(" "), *hidden]))


def mask(line: str, knows: Callable[[str], bool], numbers: Collection[str] = ()) -> Masked:
    """Hide addresses, unknown symbols, words of unknown letters, and numbers with these digits."""
    if line.isascii() and not numbers and not _ASCII_ADDRESS.search(line):
        return Masked(line)

    def passes(found: "regex.Match[str]") -> bool:
        if found["number"]:
            return digits_of(found[0]) in numbers
        if found["symbol"]:
            return not found[0].isascii() and not all(map(knows, found[0]))
        return bool(found["address"]) or not (found[0].isascii() or any(map(knows, found[0])))

    spans: list[tuple[int, int]] = []
    for found in filter(passes, _CANDIDATE.finditer(line)):
        follows = spans and not line[spans[-1][1] : found.start()].strip()
        spans.append((spans.pop()[0] if follows else found.start(), found.end()))
    edges = [0, *(edge for span in spans for edge in span), len(line)]
    kept = (line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    # The model has learnt the sign as a word of its own.
    text = regex.sub(rf"(?<=\S)(?={SIGN})|(?<={SIGN})(?=\w)", " ", SIGN.join(kept))
    return Masked(text, tuple(" ".join(line[start:end].split()) for start, end in spans))


def passing_through(
    translate: Callable[[list[str]], list[str]], lines: Sequence[str], knows: Callable[[str], bool]
) -> list[str]:
    """Numbers are hidden only in a second try: a model that can write them formats them better."""

    def attempt(masked: list[Masked]) -> list[str]:
        outputs = translate(["" if line.text.strip() == SIGN else line.text for line in masked])
        return [line.restore(output) for line, output in zip(masked, outputs, strict=True)]

    outputs = attempt([mask(line, knows) for line in lines])
    again = {
        place: masked
        for place, line in enumerate(lines)
        if (lost := _lost_numbers(line, outputs[place]))
        and (masked := mask(line, knows, lost)) != mask(line, knows)
    }
    for place, output in zip(again, attempt([*again.values()]), strict=True):
        outputs[place] = output
    return outputs


def _lost_numbers(source: str, translation: str) -> set[str]:
    wanted = {digits for digits in numbers_in(source) if len(digits) >= _LEAST_DIGITS}
    return wanted and wanted - numbers_in(translation)


def with_signs(source: str, target: str, rng: Random) -> tuple[str, str]:
    """A training pair that shows a sign being copied: for a shared name or number, or added."""
    sides = source.split(), target.split()
    shared = [
        word
        for word in sides[0]
        if word.isalnum()
        and not word.islower()
        and sides[0].count(word) == sides[1].count(word) == 1
    ]
    if shared and rng.random() < 0.5:
        word = rng.choice(shared)
        for words in sides:
            words[words.index(word)] = SIGN
    else:
        for _ in range(rng.choice((1, 1, 2, 3))):
            place = min(max(rng.uniform(-0.1, 1.2), 0.0), 1.0)  # more often at either end
            for words in sides:
                words.insert(round(place * len(words)), SIGN)
    return " ".join(sides[0]), " ".join(sides[1])
