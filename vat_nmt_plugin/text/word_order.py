"""The noise of noised beam search (Edunov, Ott, Auli and Grangier 2018)."""

import random

_RATE = 0.1
_FARTHEST_MOVE = 3
_FILLER = "_"


def roughen(line: str, rng: random.Random) -> str:
    """Drop a tenth of the words, blank a tenth, and move none by more than three places."""
    kept = [word for word in line.split() if rng.random() >= _RATE] or line.split()
    words = [_FILLER if rng.random() < _RATE else word for word in kept]
    places = [index + rng.random() * (_FARTHEST_MOVE + 1) for index in range(len(words))]
    return " ".join(word for _, word in sorted(zip(places, words, strict=True)))
