"""Text that should pass through unchanged is swapped for a sign that the model copies."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from random import Random

import regex

from .words import URL

SIGN = "\ufffc"  # Unicode's object replacement character
# Short and round numbers, times, dates and decimals are often rightly rewritten.
_NUMBER = r"(?<![\w.,:])[0-9]{3,}+(?<!00)(?!\w|[.,:]\d)"
_EMAIL = r"(?<![a-z0-9_.+-])[a-z0-9_.+-]++@[a-z0-9-]++(?:\.[a-z0-9-]++)+"
_CANDIDATE = regex.compile(
    rf"(?P<address>{URL.pattern}|{_EMAIL}|{SIGN})|(?P<number>{_NUMBER})"
    r"|(?P<symbols>(?!\p{ASCII}|\p{Sk})\p{S}(?:(?!\p{ASCII})[\p{S}\p{M}\u200d])*+)"
    r"|(?<![\p{L}\p{M}])(?:(?!\p{ASCII})[\p{L}\p{M}])++(?!\p{L})",
    regex.I,
)
_ASCII_ADDRESS = re.compile(r"@|://|www\.", re.I)


@dataclass(frozen=True)
class Hidden:
    text: str
    # The model has learnt the sign as a word of its own, so it may have been given spaces.
    space_before: bool
    space_after: bool


@dataclass(frozen=True)
class Masked:
    text: str
    hidden: tuple[Hidden, ...] = ()

    def restore(self, translation: str) -> str:
        """Fill the signs in order. What the model gave no sign goes at the end."""
        parts = translation.split(SIGN)
        for place, hidden in enumerate(self.hidden[: len(parts) - 1]):
            before = parts[place].removesuffix(" ") if hidden.space_before else parts[place]
            after = parts[place + 1].removeprefix(" ") if hidden.space_after else parts[place + 1]
            parts[place : place + 2] = before + hidden.text, after
        left_over = (hidden.text for hidden in self.hidden[len(parts) - 1 :])
        return " ".join([*"".join(parts).split(), *left_over])


def mask(line: str, knows: Callable[[str], bool], numbers: Collection[str] = ()) -> Masked:
    """Hide addresses, unknown symbols, words of unknown letters, and these numbers."""
    if line.isascii() and not numbers and not _ASCII_ADDRESS.search(line):
        return Masked(line)

    def passes(found: "regex.Match[str]") -> bool:
        if found["number"]:
            return found[0] in numbers
        if found["symbols"]:
            return not all(map(knows, found[0]))
        return bool(found["address"]) or not any(map(knows, found[0]))

    spans: list[tuple[int, int]] = []
    for found in filter(passes, _CANDIDATE.finditer(line)):
        follows = spans and not line[spans[-1][1] : found.start()].strip()
        spans.append((spans.pop()[0] if follows else found.start(), found.end()))
    parts, hidden, done = [], [], 0
    for start, end in spans:
        spaces = bool(line[start - 1 : start].strip()), line[end : end + 1].isalnum()
        hidden.append(Hidden(" ".join(line[start:end].split()), *spaces))
        parts += [line[done:start], " " * spaces[0], SIGN, " " * spaces[1]]
        done = end
    return Masked("".join([*parts, line[done:]]), tuple(hidden))


def passing_through(
    translate: Callable[[list[str]], list[str]], lines: Sequence[str], knows: Callable[[str], bool]
) -> list[str]:
    """Numbers are hidden only in a second try: a model that can write them formats them better."""
    masked = [mask(line, knows) for line in lines]
    found = translate(["" if line.text.strip() == SIGN else line.text for line in masked])
    outputs = [line.restore(output) for line, output in zip(masked, found, strict=True)]
    again = {
        place: mask(line, knows, lost)
        for place, line in enumerate(lines)
        if (lost := _lost_numbers(line, outputs[place]))
    }
    found = translate([line.text for line in again.values()])
    for (place, line), output in zip(again.items(), found, strict=True):
        if output.count(SIGN) == len(line.hidden):
            outputs[place] = line.restore(output)
    return outputs


def _lost_numbers(source: str, translation: str) -> set[str]:
    if not (numbers := regex.findall(_NUMBER, source)):
        return set()
    written = "".join(str(unicodedata.decimal(character, "")) for character in translation)
    return {number for number in numbers if number not in written}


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
