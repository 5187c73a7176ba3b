"""Searches for the word swaps that do most damage, within a budget of changed words."""

import math
from collections.abc import Callable, Mapping, Sequence
from random import Random

import numpy as np

from ...text.words import Sentence

Swaps = dict[int, str]  # a word's place -> what stands there instead
Candidates = Mapping[int, Sequence[str]]  # a word's place -> what may; never an empty list
Damage = Callable[[Sequence[str]], Sequence[float]]  # for each text; higher is worse for the model
Gains = Callable[[Swaps, Sequence[tuple[int, str]]], Sequence[float]]  # estimates, without queries

_VERIFIED = 8


class Victim:
    """One sentence under attack. Each distinct text is scored once, in as few calls as possible.

    A search ends early once the damage reaches `goal`, as when a classifier changes its label.
    """

    def __init__(self, sentence: Sentence, damage: Damage, goal: float = math.inf) -> None:
        self.sentence, self._damage, self.goal = sentence, damage, goal
        self._known: dict[str, float] = {}

    @property
    def queries(self) -> int:
        return len(self._known)

    def __call__(self, trials: Sequence[Swaps]) -> np.ndarray:
        texts = [*map(self.sentence.with_swaps, trials)]
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._damage(new), strict=True))
        return np.array([self._known[text] for text in texts])

    def worst(self, trials: Sequence[Swaps]) -> Swaps:
        """The first trial that reaches the goal, or else the most damaging."""
        return trials[int(self(trials).clip(max=self.goal).argmax())]


def pwws(victim: Victim, candidates: Candidates, budget: int) -> Swaps:
    """Probability-weighted word saliency (Ren, Deng, He and Che 2019).

    A word's saliency is the damage of deleting it: subword models never meet an unknown word.
    """
    if not candidates:
        return {}
    singles = {place: [{place: word} for word in words] for place, words in candidates.items()}
    deletions = [{place: ""} for place in singles]
    clean = victim([{}, *deletions, *(trial for trials in singles.values() for trial in trials)])[0]
    best = [victim.worst(trials) for trials in singles.values()]
    saliency = victim(deletions)
    order = np.argsort(-np.exp(saliency - saliency.max()) * (victim(best) - clean), kind="stable")
    steps: list[Swaps] = [{}]
    for index in order[:budget]:
        steps.append(steps[-1] | best[index])
    return victim.worst(steps)


def genetic(
    victim: Victim,
    candidates: Candidates,
    budget: int,
    rng: Random,
    *,
    population: int = 60,
    generations: int = 20,
) -> Swaps:
    """The genetic attack (Alzantot et al. 2018), with one call to the model per generation."""
    if not candidates:
        return {}
    places = list(candidates)

    def mutated(members: list[Swaps]) -> list[Swaps]:
        choices = []
        for member in members:
            (place,) = rng.choices(places, [len(candidates[p]) for p in places])
            others = [p for p in member if p != place]
            kept = {p: member[p] for p in rng.sample(others, min(len(others), budget - 1))}
            choices.append([kept | {place: word} for word in candidates[place]])
        victim([trial for trials in choices for trial in trials])
        return [*map(victim.worst, choices)]

    def child_of(mother: Swaps, father: Swaps) -> Swaps:
        donors = {place: rng.choice((mother, father)) for place in sorted(mother | father)}
        return {place: donor[place] for place, donor in donors.items() if place in donor}

    members = mutated([{}] * population)
    for _ in range(generations - 1):
        fitness = victim(members)
        if fitness.max() >= victim.goal:
            break
        weights = (fitness - fitness.min() + 1e-9).tolist()
        children = [child_of(*rng.choices(members, weights, k=2)) for _ in members[1:]]
        members = [victim.worst(members), *mutated(children)]
    return victim.worst([{}, *members])


def gradient_guided(victim: Victim, candidates: Candidates, budget: int, gains: Gains) -> Swaps:
    """Swap by swap: rank all by a first-order estimate, query the first few, and keep the worst."""
    swaps: Swaps = {}
    while len(swaps) < budget and victim([swaps])[0] < victim.goal:
        moves = [(p, word) for p, words in candidates.items() if p not in swaps for word in words]
        if not moves:
            break
        ranked = np.argsort(-np.array(gains(swaps, moves)), kind="stable")[:_VERIFIED]
        chosen = victim.worst([swaps, *(swaps | dict([moves[index]]) for index in ranked)])
        if chosen is swaps:
            break
        swaps = chosen
    return swaps


def random_edits(candidates: Candidates, count: int, rng: Random) -> Swaps:
    """The control: as many swaps from the same candidates, without a look at the model."""
    return {place: rng.choice(candidates[place]) for place in rng.sample(list(candidates), count)}
