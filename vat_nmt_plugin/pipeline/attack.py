"""From systems to attacked sentences, and what the attacks achieved."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from tqdm import tqdm

from ..corpora.word_lists import read_word_lists
from ..errors import UserError
from ..evaluation.attacks import search
from ..evaluation.attacks.candidates import (
    Neighbours,
    character_candidates,
    nearest_words,
    word_candidates,
)
from ..evaluation.attacks.search import Candidates, Swaps, Victim
from ..evaluation.attacks.success import attack_scores
from ..evaluation.metrics import bleu
from ..files import replace_texts, require_own, write_json
from ..text.keyboards import layout_of
from ..text.words import Sentence
from .reference_loss import ReferenceLoss
from .systems import System
from .test_sets import find_test_sets
from .translate import Translator

_MARK = "attack_version"


@dataclass(frozen=True)
class Attack:
    method: Sequence[str] = ("pwws",)
    sentences: int = 200
    budget: float = 0.2
    wordnet: Path | None = None
    synonyms: Path | None = None
    language_model: str | None = None
    population: int = 60
    generations: int = 20
    seed: int = 1
    beam: int = 5

    def words_allowed(self, sentence: Sentence) -> int:
        return max(1, int(self.budget * len(sentence.words) + 1e-9))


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
    if not 0 < plan.budget <= 1:
        raise UserError(f"--budget is a share of the words, above 0 and up to 1, not {plan.budget}")
    for system in (system for system in systems if not system.models):
        raise UserError(f"{system.output}: an attack needs a model, not its output")
    sets = find_test_sets(systems, src, tgt, **test_set or {})
    victims = [ReferenceLoss(system.models[0]) for system in systems]
    usable = (
        row for row in zip(sets[0].sources, *sets[0].references, strict=True) if row[0].strip()
    )
    rows = list(islice((r for r in usable if all(v.fits(*r[:2]) for v in victims)), plan.sentences))
    if not rows:
        raise UserError(f"{sets[0].label}: has no sentence short enough to attack")
    sources, *references = zip(*rows, strict=True)
    sentences = [*map(Sentence.of, sources)]

    @cache  # so that all systems and methods face the same lists
    def candidates(of_characters: bool) -> list[Candidates]:
        if of_characters:
            return [*map(character_candidates, sentences)]
        text = [line for condition in sets for line in condition.sources]
        if (run := systems[0].models[0].run) and run.held_out.exists():
            text += [row[0] for row in run.held_out.held_out_rows()]
        return _word_candidates(sentences, plan, _neighbours(plan, src, victims[0], text))

    results: dict[str, Any] = {}
    lowercase = any(victim.subwords.lowercases for victim in victims)
    scoring: dict[str, Any] = {"lowercase": lowercase, "lang": tgt}
    texts: dict[str, Sequence[str]] = {"source.txt": sources, "reference.txt": references[0]}
    for system, loss in zip(systems, victims, strict=True):
        translate = Translator(system.models[0], beam=plan.beam).translate
        folder = system.folder_name
        before = texts[f"{folder}/clean.{tgt}"] = translate(sources)
        results[system.name] = {"clean_bleu": bleu(before, *references, **scoring).score}
        for method in plan.method:
            lists = candidates(method == "gradient-char")
            cases = list(zip(sentences, references[0], lists, strict=True))
            found = search_sentences(method, plan, loss, cases)
            rng = Random(plan.seed)
            control = [
                (search.random_edits(c, len(swaps), rng), 0)
                for c, (swaps, _) in zip(lists, found, strict=True)
            ]
            for name, edits in ((method, found), (f"{method}-random", control)):
                attacked = [
                    s.with_swaps(swaps) for s, (swaps, _) in zip(sentences, edits, strict=True)
                ]
                after = translate(attacked)
                texts |= {f"{folder}/{name}.{src}": attacked, f"{folder}/{name}.{tgt}": after}
                results[system.name][name] = {
                    **attack_scores(sources, attacked, before, after, *references, **scoring),
                    "words_changed": sum(len(swaps) for swaps, _ in edits) / len(edits),
                    "queries": sum(queries for _, queries in edits) / len(edits),
                }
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


def search_sentences(
    method: str,
    plan: Attack,
    loss: ReferenceLoss,
    cases: Sequence[tuple[Sentence, str, Candidates]],
) -> list[tuple[Swaps, int]]:
    """For each sentence, reference and candidates: the swaps, and the queries that found them."""

    def attack_one(number: int) -> tuple[Swaps, int]:
        sentence, reference, candidates = cases[number]
        victim = Victim(sentence, partial(loss, reference))
        task = victim, candidates, plan.words_allowed(sentence)
        if method == "pwws":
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


def _neighbours(plan: Attack, lang: str, loss: ReferenceLoss, text: Sequence[str]) -> Neighbours:
    if plan.synonyms:
        lists = read_word_lists(plan.synonyms)
        return lambda word: lists.get(word, ())
    if plan.wordnet:
        if layout_of(lang) != "en":
            raise UserError(
                f"--wordnet is English, but the source language is {lang}; use --synonyms"
            )
        with _needs_extra("wordnet"):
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
    with _needs_extra("lm"):
        from ..evaluation.attacks.language_model import LanguageModel
    model = LanguageModel(plan.language_model)
    return [*map(model.filter, tqdm(sentences, "language model", disable=None, leave=False), lists)]


@contextmanager
def _needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{error.name} is not installed; it comes with the extra `{extra}`"
        ) from None
