"""One form for text that looks the same, and the spelling of that form that a model has learnt."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

import regex

_JOINERS = r"\u200c\u200d"
_EMOJI_PARTS = r"\ufe0e\ufe0f\U000e0020-\U000e007f"  # how one is drawn, and a flag's region
_MONGOLIAN_SELECTORS = r"\u180b-\u180f"
_INVISIBLE = regex.compile(
    rf"[\p{{Default_Ignorable_Code_Point}}--[{_JOINERS}{_EMOJI_PARTS}{_MONGOLIAN_SELECTORS}]]",
    regex.V1,
)
# Arabic, the Indic scripts and their kin, where a joiner decides how letters connect.
_CONNECTED = r"[\u0600-\u0dff\u0f00-\u109f\u1780-\u18af]\p{M}*"
_NEEDLESS = regex.compile(
    rf"""(?: (?<={_CONNECTED}) [{_JOINERS}]
           | (?<=\p{{ExtPict}} [\ufe0f\p{{Emoji_Modifier}}]?) \u200d (?=\p{{ExtPict}})
           | (?<=\p{{ExtPict}}) [\ufe0e\ufe0f] | \ufe0f (?=\u20e3)
           | (?<=\U0001f3f4) [\U000e0020-\U000e007f]++
         ) (*SKIP)(*FAIL)
       | [{_JOINERS}{_EMOJI_PARTS}]""",
    regex.X,
)
# Latin and Armenian ligatures, and the Arabic letter shapes that come out of PDF files.
_TYPOGRAPHIC = re.compile("[\ufb00-\ufb17\ufb50-\ufdcf\ufe70-\ufefc]")
_HYPHENS = re.compile("[\u2010\u2011]")
# Latin letters and the usual punctuation, none of which has another form.
_SIMPLE = re.compile("[\x00-\xac\xae-\u024f\u2012-\u2027]*")
_LETTER_WITH_MARKS = regex.compile(r"\P{M}\p{M}+|\P{ASCII}")
_NO_TEXT = re.compile(r"<[^<>]+>|madeupword\d+")  # reserved symbols, bytes and fairseq's padding


def canonical(line: str) -> str:
    """Composed (NFC), without invisible formatting and ligatures. `x²` stays as it is."""
    if line.isascii() or _SIMPLE.fullmatch(line):
        return line
    line = _TYPOGRAPHIC.sub(lambda found: unicodedata.normalize("NFKC", found[0]), line)
    line = _NEEDLESS.sub("", _INVISIBLE.sub("", line))
    return unicodedata.normalize("NFC", _HYPHENS.sub("-", line))


def folded(line: str) -> str:
    """Equal for lines that differ only in letter case and spacing, as tokenised ones do."""
    lowered = line.casefold()  # a printable line has no other white space than the plain one
    return lowered.replace(" ", "") if line.isprintable() else "".join(lowered.split())


class Alphabet:
    """What a vocabulary says about the characters of its training text."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._listing = " ".join(piece for piece in pieces if not _NO_TEXT.fullmatch(piece))
        self._characters = frozenset(self._listing)
        # Some letters, such as those with a nukta, have a code of their own that NFC takes apart.
        self._single_codes = {
            composed: character
            for character in sorted(self._characters)
            if (composed := unicodedata.normalize("NFC", character)) != character
        }
        self._is_composed = not self._single_codes and not any(map(_composes, self._characters))
        self._usual_form = cache(self._choose_form)

    @classmethod
    def of_dictionary(cls, lines: Iterable[str]) -> "Alphabet":
        """From fairseq's lines of a piece and its count."""
        return cls(line.rpartition(" ")[0] for line in lines)

    def knows(self, character: str) -> bool:
        """Whether training saw it, in either case, often enough to give it a piece."""
        forms = self.spell(character), self.spell(character.lower())
        return character.isascii() or any(map(self._characters.issuperset, forms))

    def knows_all(self, text: str) -> bool:
        return text.isascii() or all(map(self.knows, set(text) - self._characters))

    def spell(self, text: str) -> str:
        """Canonical text, with each letter composed or not as the training text had it."""
        if self._is_composed or text.isascii():
            return text
        return _LETTER_WITH_MARKS.sub(lambda letter: self._usual_form(letter[0]), text)

    def _choose_form(self, letter: str) -> str:
        def familiarity(form: str) -> tuple[int, bool]:
            pieces = sum(map(self._listing.count, {form, form.lower()}))
            return pieces, self._characters.issuperset(form.lower())

        forms = letter, unicodedata.normalize("NFD", letter), self._single_codes.get(letter, letter)
        return max(forms, key=familiarity)


def _composes(character: str) -> bool:
    """Accents, vowel signs, and the parts of Korean syllables."""
    return unicodedata.category(character).startswith("M") or "\u1100" <= character <= "\u11ff"
