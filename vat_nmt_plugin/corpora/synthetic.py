"""A synthetic German-English corpus from a small grammar.

German articles and adjectives agree in gender, number and case, and verbs in number. The verb
moves: to second place after an adverb, to the end in the perfect and in subordinate clauses.
"""

import random
from pathlib import Path
from typing import NamedTuple

from ..storage.files import atomic
from .plain import write_lines


def _table(text: str) -> list[list[str]]:
    return [row.split() for row in text.split(",")]


# Gender, then singular and plural in German and in English.
_NOUNS = _table(
    """m Hund Hunde dog dogs, m Lehrer Lehrer teacher teachers, m Vogel Vögel bird birds,
    m Arzt Ärzte doctor doctors, m Koch Köche cook cooks, m Fuchs Füchse fox foxes,
    f Katze Katzen cat cats, f Frau Frauen woman women, f Maus Mäuse mouse mice,
    f Ente Enten duck ducks, f Eule Eulen owl owls, f Ziege Ziegen goat goats,
    n Kind Kinder child children, n Pferd Pferde horse horses, n Huhn Hühner hen hens,
    n Schwein Schweine pig pigs, n Lamm Lämmer lamb lambs, n Kamel Kamele camel camels"""
)
# The object's case, then singular, plural and participle in German and in English.
_VERBS = _table(
    """acc sieht sehen gesehen sees see seen, acc findet finden gefunden finds find found,
    acc hört hören gehört hears hear heard, acc ruft rufen gerufen calls call called,
    acc malt malen gemalt paints paint painted, acc weckt wecken geweckt wakes wake woken,
    dat hilft helfen geholfen helps help helped, dat dankt danken gedankt thanks thank thanked,
    dat glaubt glauben geglaubt believes believe believed"""
)
_ADJECTIVES = _table(
    """klein small, groß big, alt old, jung young, schnell fast, ruhig quiet, klug clever,
    hungrig hungry, wütend angry, freundlich friendly"""
)
_ADVERBS = _table("heute today, hier here, manchmal sometimes, oft often, dort there")
_CONJUNCTIONS = _table("weil because, obwohl although, wenn if")
_DEFINITE = {
    "nom": {"m": "der", "f": "die", "n": "das", "plural": "die"},
    "acc": {"m": "den", "f": "die", "n": "das", "plural": "die"},
    "dat": {"m": "dem", "f": "der", "n": "dem", "plural": "den"},
}
_INDEFINITE = {
    "nom": {"m": "ein", "f": "eine", "n": "ein"},
    "acc": {"m": "einen", "f": "eine", "n": "ein"},
    "dat": {"m": "einem", "f": "einer", "n": "einem"},
}


class Phrase(NamedTuple):
    de: str
    en: str


def _noun_phrase(rng: random.Random, case: str, plural: bool) -> Phrase:
    gender, *forms = rng.choice(_NOUNS)
    de, en = forms[plural], forms[2 + plural]
    if plural and case == "dat" and not de.endswith("n"):
        de += "n"
    definite = plural or rng.random() < 0.5
    article = (_DEFINITE if definite else _INDEFINITE)[case]["plural" if plural else gender]
    if rng.random() < 0.5:
        if plural or case == "dat" or (case, gender) == ("acc", "m"):
            ending = "en"
        else:  # "ein" does not show the gender, so the adjective must
            ending = {"m": "er", "n": "es"}[gender] if article == "ein" else "e"
        stem, adjective = rng.choice(_ADJECTIVES)
        de, en = f"{stem}{ending} {de}", f"{adjective} {en}"
    determiner = "the" if definite else "an" if en[0] in "aeiou" else "a"
    return Phrase(f"{article} {de}", f"{determiner} {en}")


def _clause(rng: random.Random, *, subordinate: bool) -> Phrase:
    plural = rng.random() < 0.4
    case, *forms = rng.choice(_VERBS)
    subject, obj = _noun_phrase(rng, "nom", plural), _noun_phrase(rng, case, rng.random() < 0.4)
    finite, rest, verb = forms[plural], obj.de, forms[3 + plural]
    if rng.random() < 0.4:
        finite, rest = ("hat", "haben")[plural], f"{obj.de} {forms[2]}"
        verb = f"{('has', 'have')[plural]} {forms[5]}"
    english = f"{subject.en} {verb} {obj.en}"
    if subordinate:
        de, en = rng.choice(_CONJUNCTIONS)
        return Phrase(f"{de} {subject.de} {rest} {finite}", f"{en} {english}")
    if rng.random() < 0.3:
        de, en = rng.choice(_ADVERBS)
        return Phrase(f"{de} {finite} {subject.de} {rest}", f"{en} {english}")
    return Phrase(f"{subject.de} {finite} {rest}", english)


def sentence_pair(rng: random.Random) -> Phrase:
    de, en = _clause(rng, subordinate=False)
    if rng.random() < 0.3:
        reason = _clause(rng, subordinate=True)
        de, en = f"{de}, {reason.de}", f"{en} {reason.en}"
    return Phrase(*(f"{text[0].upper()}{text[1:]}." for text in (de, en)))


def write_synthetic_corpus(folder: Path, sizes: dict[str, int], seed: int = 1) -> dict[str, str]:
    """Write `synthetic.SPLIT.{de,en}` and return the prefixes. No sentence occurs twice."""
    rng = random.Random(seed)
    seen: set[Phrase] = set()
    prefixes = {split: str(folder / f"synthetic.{split}") for split in sizes}
    for split, size in sizes.items():
        pairs: list[Phrase] = []
        while len(pairs) < size:
            if (pair := sentence_pair(rng)) not in seen:
                seen.add(pair)
                pairs.append(pair)
        for side, lang in enumerate(Phrase._fields):
            with atomic(Path(f"{prefixes[split]}.{lang}")) as draft:
                write_lines(draft, (pair[side] for pair in pairs))
    return prefixes
