"""What each word of a sentence may be swapped for."""

from collections.abc import Callable, Sequence

import numpy as np

from ...text.misspelling import inner_swaps
from ...text.words import Sentence, match_case
from .search import Candidates

Neighbours = Callable[[str], Sequence[str]]  # for a lower-cased word, the best first

MOST_NEIGHBOURS = 8
_SHORTEST_WORD = 3  # WordNet reads "in" as an inch and "is" as beryllium


def word_candidates(sentence: Sentence, neighbours: Neighbours) -> Candidates:
    candidates = {}
    for place, word in enumerate(sentence.words):
        if len(word) >= _SHORTEST_WORD:
            others = (other for other in neighbours(word.lower()) if other.lower() != word.lower())
            if cased := list(dict.fromkeys(match_case(other, word) for other in others)):
                candidates[place] = cased[:MOST_NEIGHBOURS]
    return candidates


def character_candidates(sentence: Sentence) -> Candidates:
    """Two inner letters exchanged: readers hardly notice, and the subwords change entirely."""
    return {
        place: swaps for place, word in enumerate(sentence.words) if (swaps := inner_swaps(word))
    }


def nearest_words(words: Sequence[str], vectors: np.ndarray) -> Neighbours:
    """By cosine, among `words`, whose embeddings are the rows of `vectors`."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    rows = {word.lower(): row for row, word in enumerate(words)}

    def neighbours(word: str) -> list[str]:
        if word not in rows:
            return []
        nearest = np.argsort(-(units @ units[rows[word]]), kind="stable")[: MOST_NEIGHBOURS + 1]
        return [words[row] for row in nearest]

    return neighbours
