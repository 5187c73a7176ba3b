"""Attacking one model with every method, and each method's control."""

import logging
import math
from collections.abc import Sequence
from functools import partial
from random import Random

from tqdm import tqdm

from ...corpora.plain import Row
from ...errors import UserError
from ...text.words import Sentence
from ..conditions import Condition
from . import search
from .plan import Attack
from .results import Outcome
from .search import Candidates, Swaps, Victim
from .swap_lists import SwapLists
from .target import HasGradient, Lines, Target

logger = logging.getLogger(__name__)


def rows_to_attack(test: Condition, targets: Sequence[Target], plan: Attack) -> list[Row]:
    rows = [row for row in zip(test.sources, *test.references, strict=True) if row[0].strip()]
    if targets[0].is_often_sorted:
        Random(plan.seed).shuffle(rows)
    chosen: list[Row] = []
    skipped = 0
    for row in rows:
        if len(chosen) == plan.sentences:
            break
        if all(target.fits(row[0], row[1]) for target in targets):
            chosen.append(row)
        else:
            skipped += 1
    if not chosen:
        raise UserError(f"{test.label}: has no sentence short enough to attack")
    if skipped:
        logger.warning(
            "%s: %d texts were too long to attack, and are in no score", test.label, skipped
        )
    return chosen


def attack_model(
    target: Target, rows: list[Row], lists: SwapLists
) -> tuple[Outcome, dict[str, Lines]]:
    """Its scores, and the lines of each file to keep."""
    sources, *references = zip(*rows, strict=True)
    plan, sentences, (src, tgt) = lists.plan, lists.sentences, lists.task.languages
    before = target.outputs(sources)
    outcome = Outcome(target.scores(before, references), {})
    texts: dict[str, Lines] = {f"clean.{tgt}": before}
    for method in plan.method:
        candidates, rng = lists.for_method(method), Random(plan.seed)
        cases = list(zip(sentences, references[0], candidates, strict=True))
        found = search_sentences(method, plan, target, cases)
        control = [
            (search.random_edits(own, len(swaps), rng), 0)
            for own, (swaps, _) in zip(candidates, found, strict=True)
        ]
        for name, edits in ((method, found), (f"{method}-random", control)):
            swaps, queries = zip(*edits, strict=True)
            attacked = [*map(Sentence.with_swaps, sentences, swaps)]
            after = target.outputs(attacked)
            texts[f"{name}.{src}"], texts[f"{name}.{tgt}"] = attacked, after
            figures = target.damage((sources, attacked, before, after), references)
            figures["words_changed"] = sum(map(len, swaps)) / len(edits)
            figures["queries"] = sum(queries) / len(edits)
            outcome.attacks[name] = figures
    return outcome, texts


def search_sentences(
    method: str, plan: Attack, target: Target, cases: Sequence[tuple[Sentence, str, Candidates]]
) -> list[tuple[Swaps, int]]:
    """For each sentence, reference and candidates: the swaps, and the queries that found them."""

    def attack_one(number: int) -> tuple[Swaps, int]:
        sentence, reference, candidates = cases[number]
        victim = Victim(sentence, partial(target, reference), target.goal)
        most = plan.words_allowed(sentence)
        if victim.goal < math.inf and victim([{}])[0] >= victim.goal:
            swaps: Swaps = {}  # it is wrong without any help
        elif method == "pwws":
            swaps = search.pwws(victim, candidates, most)
        elif method == "genetic":
            swaps = search.genetic(
                victim,
                candidates,
                most,
                Random(f"{plan.seed} {number}"),
                population=plan.population,
                generations=plan.generations,
            )
        else:
            assert isinstance(target, HasGradient)  # or the task would have refused the method
            gains = partial(target.gains, sentence, reference)
            swaps = search.gradient_guided(victim, candidates, most, gains)
        return swaps, victim.queries

    with target.workers() as pool:
        found = pool.map(attack_one, range(len(cases)))
        return list(tqdm(found, method, len(cases), disable=None, leave=False))
