"""From systems to attacked sentences, and what the attacks achieved."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

from tqdm import tqdm

from ..corpora.plain import Row
from ..corpora.word_lists import read_word_lists
from ..errors import UserError, needs_extra
from ..evaluation.attacks import search
from ..evaluation.attacks.candidates import (
    Neighbours,
    character_candidates,
    nearest_words,
    word_candidates,
)
from ..evaluation.attacks.plan import Attack
from ..evaluation.attacks.search import Candidates, Swaps, Victim
from ..evaluation.attacks.targets import LabelTarget, Target, TranslationTarget
from ..evaluation.conditions import Condition
from ..evaluation.systems import System, scheme_of
from ..evaluation.test_sets import find_test_sets
from ..storage.files import replace_texts, require_own, write_json
from ..text.keyboards import layout_of
from ..text.words import Sentence

logger = logging.getLogger(__name__)

_MARK = "attack_version"


def attack(
    systems: Sequence[System],
    src: str,
    tgt: str,
    out: Path,
    *,
    test_set: dict[str, Any] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write `out`/attack.json and the sentences; return the former. `options` are Attack's."""
    plan = Attack(**options)
    require_own(out / "attack.json", _MARK, ["sentences"])
    for system in (system for system in systems if not system.models):
        raise UserError(f"{system.output}: an attack needs a model, not its output")
    if (scheme := scheme_of(systems)) and any("gradient" in method for method in plan.method):
        raise UserError("classifiers and taggers are attacked by --method pwws and genetic")
    sets = find_test_sets(systems, src, tgt, **test_set or {})
    lowercase = not scheme and any(m.subwords.lowercases for s in systems for m in s.models)
    target_of: Callable[[Any], Target] = (
        LabelTarget if scheme else partial(TranslationTarget, beam=plan.beam, lowercase=lowercase)
    )
    firsts = [target_of(system.models[0]) for system in systems]
    rows = _chosen(sets[0], firsts, plan, shuffled=bool(scheme))
    sources, references = [row[0] for row in rows], [row[1] for row in rows]
    sentences = [*map(firsts[0].sentence, sources)]

    @cache  # so that all systems and methods face the same lists
    def candidates(of_characters: bool) -> list[Candidates]:
        if of_characters:
            return [*map(character_candidates, sentences)]
        text = [line for condition in sets for line in condition.sources]
        if (run := systems[0].models[0].run) and run.held_out.exists():
            text += [row[0] for row in run.held_out.held_out_rows()]
        found = _neighbours(plan, src, firsts[0], text)
        if scheme and scheme.is_tagging:  # a swap for several words would shift the tags
            return _word_candidates(
                sentences, plan, lambda x: [y for y in found(x) if " " not in y]
            )
        return _word_candidates(sentences, plan, found)

    results: dict[str, Any] = {}
    texts: dict[str, Sequence[str]] = {"source.txt": sources, "reference.txt": references}
    for system, first in zip(systems, firsts, strict=True):
        one = partial(_attack_model, plan, rows, sentences, candidates, (src, tgt))
        found, lines = one(first)
        others = [one(target_of(model))[0] for model in system.models[1:]]
        results[system.name] = (
            _mean([found, *others]) | {"seeds": [found, *others]} if others else found
        )
        texts |= {f"{system.folder_name}/{name}": text for name, text in lines.items()}
    settings = {
        key: str(value) if isinstance(value, Path) else value for key, value in asdict(plan).items()
    }
    summary = {
        _MARK: 1,
        "test_set": sets[0].label,
        "settings": settings | {"sentences": len(rows), "lowercase": lowercase},
        "systems": results,
    }
    write_json(out / "attack.json", summary)
    replace_texts(out / "sentences", texts)
    return summary


def _chosen(test: Condition, targets: list[Target], plan: Attack, *, shuffled: bool) -> list[Row]:
    rows = [row for row in zip(test.sources, *test.references, strict=True) if row[0].strip()]
    if shuffled:  # labelled files are often sorted by label
        Random(plan.seed).shuffle(rows)
    chosen: list[Row] = []
    skipped = 0
    for row in takewhile(lambda _: len(chosen) < plan.sentences, rows):
        if all(target.fits(*row[:2]) for target in targets):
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


def _attack_model(
    plan: Attack,
    rows: list[Row],
    sentences: list[Sentence],
    candidates: Callable[[bool], list[Candidates]],
    languages: tuple[str, str],
    target: Target,
) -> tuple[dict[str, Any], dict[str, Sequence[str]]]:
    """Its scores, and the lines of each file to keep."""
    (sources, *references), (src, tgt) = zip(*rows, strict=True), languages
    before = target.outputs(sources)
    texts: dict[str, Sequence[str]] = {f"clean.{tgt}": before}
    clean = target.scores(before, references)
    results: dict[str, Any] = {f"clean_{metric}": score for metric, score in clean.items()}
    for method in plan.method:
        lists = candidates(method == "gradient-char")
        cases = list(zip(sentences, references[0], lists, strict=True))
        found, rng = search_sentences(method, plan, target, cases), Random(plan.seed)
        control = [
            (search.random_edits(c, len(swaps), rng), 0)
            for c, (swaps, _) in zip(lists, found, strict=True)
        ]
        for name, edits in ((method, found), (f"{method}-random", control)):
            attacked = [s.with_swaps(x) for s, (x, _) in zip(sentences, edits, strict=True)]
            after = target.outputs(attacked)
            texts |= {f"{name}.{src}": attacked, f"{name}.{tgt}": after}
            results[name] = {
                **target.damage((sources, attacked, before, after), references),
                "words_changed": sum(len(swaps) for swaps, _ in edits) / len(edits),
                "queries": sum(queries for _, queries in edits) / len(edits),
            }
    return results, texts


def _mean(results: list[Any]) -> Any:
    if not isinstance(results[0], dict):
        return mean(results)
    return {key: _mean([result[key] for result in results]) for key in results[0]}


def search_sentences(
    method: str,
    plan: Attack,
    loss: Any,
    cases: Sequence[tuple[Sentence, str, Candidates]],
) -> list[tuple[Swaps, int]]:
    """For each sentence, reference and candidates: the swaps, and the queries that found them."""

    def attack_one(number: int) -> tuple[Swaps, int]:
        sentence, reference, candidates = cases[number]
        victim = Victim(sentence, partial(loss, reference), loss.goal)
        task = victim, candidates, plan.words_allowed(sentence)
        if victim.goal < math.inf and victim([{}])[0] >= victim.goal:
            swaps: Swaps = {}  # it is wrong without any help
        elif method == "pwws":
            swaps = search.pwws(*task)
        elif method == "genetic":
            sizes: dict[str, Any] = {"population": plan.population, "generations": plan.generations}
            swaps = search.genetic(*task, Random(f"{plan.seed} {number}"), **sizes)
        else:
            swaps = search.gradient_guided(*task, partial(loss.gains, sentence, reference))
        return swaps, victim.queries

    with loss.workers() as pool:
        found = pool.map(attack_one, range(len(cases)))
        return list(tqdm(found, method, len(cases), disable=None, leave=False))


def _neighbours(plan: Attack, lang: str, loss: Target, text: Sequence[str]) -> Neighbours:
    if plan.synonyms:
        lists = read_word_lists(plan.synonyms)
        return lambda word: lists.get(word, ())
    if plan.wordnet:
        if layout_of(lang) != "en":
            raise UserError(
                f"--wordnet is English, but the source language is {lang}; use --synonyms"
            )
        with needs_extra("wordnet"):
            from ..evaluation.attacks.wordnet import wordnet_synonyms
        return wordnet_synonyms(plan.wordnet)
    # In a joint vocabulary a word's nearest neighbour is its translation, so take source words.
    counts = Counter(word for line in text for word in Sentence.of(line).words)
    commonest_forms = {word.lower(): word for word, _ in reversed(counts.most_common())}
    words = sorted(commonest_forms.values())
    return nearest_words(words, loss.word_vectors(words)) if words else lambda _: ()


def _word_candidates(
    sentences: list[Sentence], plan: Attack, neighbours: Neighbours
) -> list[Candidates]:
    remembered = cache(neighbours)
    lists = [word_candidates(sentence, remembered) for sentence in sentences]
    if not any(lists):
        raise UserError(
            f"{plan.synonyms or plan.wordnet or 'the test set'}: offers no swap for any word"
        )
    if not plan.language_model:
        return lists
    with needs_extra("lm"):
        from ..evaluation.attacks.language_model import LanguageModel
    model = LanguageModel(plan.language_model)
    return [*map(model.filter, tqdm(sentences, "language model", disable=None, leave=False), lists)]
