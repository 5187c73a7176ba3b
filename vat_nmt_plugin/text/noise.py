"""Seeded text noise, line for line. A rate is the chance that each word is hit."""

import string
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from random import Random

import regex

from ..choices import SEED
from ..errors import UserError
from .casing import lower, upper
from .east_asian import other_width
from .keyboards import LAYOUTS, layout_of
from .languages import base_language, has_word_spaces, script_of, sentence_space
from .misspelling import Lexicon, Misspeller
from .words import LETTERS, URL, words_and_gaps

_MISSPELLINGS = (
    *("typo", "insert", "delete", "substitute", "swap", "middle-shuffle", "shuffle"),
    *("keyboard", "stretch", "look-alike", "homophone", "kana", "unicode", "natural"),
)
# Habits of a whole text.
_STYLES = ("upper", "lower", "title", "punctuation", "diacritics", "digraphs", "width")
INSERTING = ("emoji", "url", "items")  # what they add belongs in the translation too
_WHOLE_WORDS = ("lost-space", "word-drop", "word-repeat", "word-swap", *INSERTING)
JOIN = "join"  # the one kind that changes the number of lines
KINDS = (*_MISSPELLINGS, *_STYLES, *_WHOLE_WORDS, JOIN)
MOVE_WORDS = ("punctuation", *_WHOLE_WORDS)

_RATES = {JOIN: 0.8, "unicode": 0.5, "items": 0.05}
_MOST_JOINED = 10
_ITEMS = ("%s", "%{n}$d", "{{name{n}}}", "<x{n}/>", "@user{n}", "#tag{n}", "AB-{n}07", "v{n}.2.1")
# Not inside a number, whose value would change.
_PUNCTUATION = regex.compile(r"(?!(?<!\p{L})[-.,]\d|(?<=\d)\p{P}\d)\p{P}")
_WITH_INNER_MARKS = regex.compile(r"\p{L}(?:[\p{L}\p{M}'’-]*[\p{L}\p{M}])?")
_JOINABLE = regex.compile(r"\p{P}*\p{L}[\p{L}\p{M}'’-]*\p{P}*")
# In most other scripts, marks are vowels and no ornament.
_ACCENTED = regex.compile(r"[\p{Latin}\p{Greek}]\p{M}*")
_DIGRAPHS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "å": "aa", "æ": "ae", "ø": "oe", "œ": "oe"}
    | {"Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ẞ": "SS", "Å": "Aa", "Æ": "Ae", "Ø": "Oe", "Œ": "Oe"}
)
_EMOJI = (*"😂😊😍😭😅🙏👍🔥🎉🤔😎💀👀✨🐶", "❤️", "👍🏽", "🤷‍♀️")


def default_rate(kind: str) -> float:
    return 1.0 if kind in _STYLES else _RATES.get(kind, 0.1)


def kinds_for(lang: str) -> list[str]:
    """Those that the writers of a language can produce."""
    script, language = script_of(lang), base_language(lang)
    has_case = script in ("Latn", "Cyrl", "Grek", "Armn")
    applies = {
        "keyboard": bool(layout_of(lang)),
        "upper": has_case,
        "lower": has_case,
        "title": has_case,
        "look-alike": has_case,
        "digraphs": language in ("de", "da", "nb", "nn", "no", "sv", "fi", "et", "fr"),
        "lost-space": has_word_spaces(lang),
        "homophone": script in ("Hans", "Hant"),
        "kana": script == "Jpan",
        "width": script in ("Hans", "Hant", "Jpan"),
    }
    return [kind for kind in KINDS if applies.get(kind, True)]


@dataclass
class Changes:
    """What a noise really did. A word that it could not change is not counted."""

    lines: int = 0
    changed_lines: int = 0
    words: int = 0
    changed_words: int = 0


class Noise:
    def __init__(
        self,
        kind: str,
        rate: float | None = None,
        *,
        seed: int | Random = SEED,
        lang: str = "en",
        lexicon: Lexicon | None = None,
    ) -> None:
        self.kind, self.rate = kind, default_rate(kind) if rate is None else rate
        if kind not in KINDS:
            raise UserError(f"unknown noise {kind!r}; choose from {', '.join(KINDS)}")
        if not 0 <= self.rate <= 1:
            raise UserError(f"a noise rate is a share of the words, from 0 to 1, not {rate}")
        if kind == "keyboard" and not layout_of(lang):
            raise UserError(f"no keyboard layout for {lang!r}, only for {', '.join(LAYOUTS)}")
        if kind == "natural" and not lexicon:
            raise UserError("natural noise needs --lexicon: a word and its misspellings per line")
        self.rng = seed if isinstance(seed, Random) else Random(f"{kind} {seed}")
        self._grouping_seed = self.rng.random() if kind == JOIN else 0
        self.changes = Changes()
        self.lang = lang
        self._misspeller = Misspeller(self.rng, lang, lexicon or {})

    def __call__(self, line: str) -> str:
        if self.kind == JOIN:
            return line
        parts = words_and_gaps(line)
        places = [place for place in range(0, len(parts), 2) if parts[place]]
        hit = [place for place in places if self.rng.random() < self.rate]
        before = list(parts)
        if self.kind == "word-swap":
            _swap_with_next(parts, hit, places)
        elif self.kind == "lost-space":
            _run_into_next(parts, hit)
        else:
            if self.kind == "word-drop" and hit and len(hit) == len(places):
                hit.remove(self.rng.choice(hit))  # a line is never emptied
            for place in hit:
                parts[place] = self._edit(parts[place])
                if self.kind in INSERTING and parts[place + 1 : place + 2] == [""]:
                    parts[place] += " "  # or the item would run into the next word
        touched = places if self.kind == "word-swap" else hit
        changed = [
            place for place in touched if parts[place : place + 2] != before[place : place + 2]
        ]
        self.changes.lines += 1
        self.changes.words += len(places)
        self.changes.changed_lines += bool(changed)
        self.changes.changed_words += len(changed)
        return _join(parts, [place for place in changed if not parts[place]]) if changed else line

    def apply(self, lines: Iterable[str]) -> Iterator[str]:
        """One line for each, except that `join` gives fewer. A string is one line."""
        lines = [lines] if isinstance(lines, str) else lines
        return self._joined(iter(lines)) if self.kind == JOIN else map(self, lines)

    def groups(self, count: int) -> list[slice]:
        """The lines that `join` puts together. They follow from the seed, and not from the text."""
        groups, start = [], 0
        for size in self._group_sizes():
            if start >= count:
                break
            groups.append(slice(start, start + size))
            start += size
        return groups

    def _group_sizes(self) -> Iterator[int]:
        rng = Random(self._grouping_seed)
        while True:
            size = 1
            while size < _MOST_JOINED and rng.random() < self.rate:
                size += 1
            yield size

    def _joined(self, lines: Iterator[str]) -> Iterator[str]:
        for size in self._group_sizes():
            if not (group := list(islice(lines, size))):
                return
            self.changes.lines += len(group)
            self.changes.changed_lines += len(group) - 1
            self.changes.words += sum(len(line.split()) for line in group)
            yield sentence_space(self.lang).join(group)

    def _edit(self, word: str) -> str:
        match self.kind:
            case "upper":
                return upper(word, self.lang)
            case "lower":
                return lower(word, self.lang)
            case "title":
                return LETTERS.sub(lambda run: _capitalized(run[0], self.lang), word, count=1)
            case "diacritics":
                return word if word.isascii() else _ACCENTED.sub(_bare, word)
            case "word-drop":
                return ""
            case "word-repeat":
                return f"{word} {word}"
            case "emoji":
                return f"{word} {self.rng.choice(_EMOJI)}"
            case "url":
                return f"{word} {self._url()}"
            case "items":
                return f"{word} {self.rng.choice(_ITEMS).format(n=self.rng.randint(1, 9))}"
        if not word.isalpha() and URL.search(word):
            return word
        if self.kind == "punctuation":
            return _PUNCTUATION.sub("", word)
        if self.kind == "width":
            return other_width(word)
        if self.kind == "digraphs":
            return _with_digraphs(word)
        misspell = getattr(self._misspeller, self.kind.replace("-", "_"))
        runs = _WITH_INNER_MARKS if self.kind == "natural" else LETTERS  # lexicons list "it's"
        return _on_longest_run(misspell, runs, word)

    def _url(self) -> str:
        path = "".join(self.rng.choices(string.ascii_letters + string.digits, k=6))
        return f"https://example.{self.rng.choice(('com', 'org', 'net'))}/{path}"


def noised(line: str, noise: Callable[[str], str], *, tagging: bool) -> str:
    """For labelling: a pair's texts are noised apart, and tagged text keeps its number of words."""
    changed = "\t".join(map(noise, line.split("\t")))
    return line if tagging and len(changed.split()) != len(line.split()) else changed


def _on_longest_run(misspell: Callable[[str], str], runs: "regex.Pattern[str]", word: str) -> str:
    """Digits, punctuation and symbols stay where they are."""
    if word.isalpha():
        return misspell(word)
    if not (run := max(runs.finditer(word), key=lambda found: len(found[0]), default=None)):
        return word
    return word[: run.start()] + misspell(run[0]) + word[run.end() :]


def _capitalized(word: str, lang: str) -> str:
    return upper(word[0], lang).capitalize() + lower(word, lang)[len(lower(word[0], lang)) :]


def _with_digraphs(word: str) -> str:
    composed = unicodedata.normalize("NFC", word)
    spelt = composed.translate(_DIGRAPHS)
    if spelt == composed:
        return word
    return spelt.upper() if word.isupper() else spelt


def _bare(letter: "regex.Match[str]") -> str:
    return unicodedata.normalize("NFD", letter[0])[0]


def _swap_with_next(parts: list[str], hit: list[int], places: list[int]) -> None:
    moved = -1
    for place in hit:
        if moved != place != places[-1]:
            moved = place + 2
            parts[place], parts[moved] = parts[moved], parts[place]


def _run_into_next(parts: list[str], hit: list[int]) -> None:
    """Numbers and addresses stay apart from their neighbours, since they would become others."""
    for place in hit:
        word, gap, following = [*parts[place : place + 3], "", ""][:3]
        if gap == " " and _JOINABLE.fullmatch(word) and _JOINABLE.fullmatch(following):
            parts[place + 1] = ""


def _join(parts: list[str], vanished: list[int]) -> str:
    """A word that vanished takes one neighbouring gap with it."""
    last_word = max((i for i in range(0, len(parts), 2) if parts[i]), default=-1) if vanished else 0
    for place in vanished:
        if (gap := place + 1 if place < last_word else place - 1) >= 0:
            parts[gap] = ""
    return "".join(parts)
