"""The sign that `robust` learns to copy, so that it can stand for text that must stay as it is."""

from random import Random

SIGN = "\ufffc"  # Unicode's object replacement character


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
