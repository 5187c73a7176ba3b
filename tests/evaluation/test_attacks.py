from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.corpora.word_lists import read_word_lists
from vat_nmt_plugin.evaluation.attacks import search
from vat_nmt_plugin.evaluation.attacks.candidates import nearest_words, word_candidates
from vat_nmt_plugin.evaluation.attacks.success import attack_scores
from vat_nmt_plugin.text.words import Sentence

SENTENCE = Sentence.of("aa, bb cc (dd) ee")
CANDIDATES = {0: ["xa", "ya"], 1: ["xb", "yb"], 3: ["xd"], 4: ["xe", "ye"]}
HARM = {"xa": 1, "ya": 5, "xb": 2, "yb": -1, "xd": 4, "xe": -2, "ye": -3}
SEARCHES = {
    "pwws": search.pwws,
    "genetic": lambda *task: search.genetic(*task, Random(1), population=10, generations=8),
    "gradient": lambda *task: search.gradient_guided(
        *task, lambda _, moves: [HARM[w] for _, w in moves]
    ),
}


def victim(calls, goal=np.inf):
    """Any scoring function will do; this one could be a bag-of-words classifier's."""

    def damage(texts):
        calls.append(texts)
        return [sum(HARM.get(word, 0) for word in Sentence.of(text).words) for text in texts]

    return search.Victim(SENTENCE, damage, goal)


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize("budget, best", [(1, "ya"), (2, "ya xd"), (5, "ya xb xd")])
def test_searches_find_the_optimum_within_the_budget(name, budget, best):
    calls = []
    swaps = SEARCHES[name](attacked := victim(calls), CANDIDATES, budget)
    assert [swaps[place] for place in sorted(swaps)] == best.split()
    texts = [text for call in calls for text in call]
    assert len(texts) == len(set(texts)) == attacked.queries
    assert SEARCHES[name](victim([]), {}, budget) == {}


@pytest.mark.parametrize("name", SEARCHES)
def test_searches_stop_at_their_goal(name):
    assert len(SEARCHES[name](victim([], goal=4), CANDIDATES, 4)) == 1


def test_pwws_weighs_damage_by_saliency_and_asks_twice():
    calls = []

    def damage(texts):
        calls.append(texts)
        return [3 * ("xa" in x) + 2 * ("xb" in x) + ("b" not in x) for x in texts]

    assert search.pwws(search.Victim(SENTENCE, damage), {0: ["xa"], 1: ["xb"]}, 1) == {1: "xb"}
    assert len(calls) <= 2


@given(st.text())
def test_a_sentence_is_put_together_exactly(line):
    assert Sentence.of(line).with_swaps({}) == line


def test_candidates_keep_the_case_and_never_offer_the_word_itself():
    neighbours = nearest_words(["dog", "hound", "tree"], np.array([[1, 0], [2, 1], [0, 1.0]]))
    assert word_candidates(Sentence.of("A Dog, a cat"), neighbours) == {1: ["Hound", "Tree"]}


def test_a_real_neighbour_list(corpora):
    lists = read_word_lists(corpora / "classify/synonyms")
    assert len(lists) == 25_591 and lists["movie"][0] == "film"


@pytest.mark.skipif(not Path("/usr/share/wordnet").is_dir(), reason="needs wordnet-base")
def test_wordnet():
    from vat_nmt_plugin.evaluation.attacks.wordnet import wordnet_synonyms

    synonyms = wordnet_synonyms(Path("/usr/share/wordnet"))
    assert "automobile" in synonyms("cars") and "car" not in synonyms("cars")
    assert synonyms("qwzx") == []


@pytest.mark.slow
def test_a_language_model_keeps_what_fits():
    from vat_nmt_plugin.evaluation.attacks.language_model import LanguageModel

    model = LanguageModel("distilbert/distilgpt2")
    words = ["although", "tea", "whom", "water", "slowly", "milk", "the", "wine"]
    kept = model.filter(Sentence.of("She drank a glass of juice."), {5: words})
    assert set(kept[5]) == {"tea", "water", "milk", "wine"}
    texts = ["A dog.", "A much longer sentence than that."]
    alone = [model.log_probabilities([text]).item() for text in texts]
    assert model.log_probabilities(texts).tolist() == pytest.approx(alone, abs=1e-3)


def plain_chrf(output, reference):
    """Popović's chrF2 from its definition, without sacreBLEU."""
    texts, precisions, recalls = ["".join(x.split()) for x in (output, reference)], [], []
    for n in range(1, 7):
        ours, theirs = (Counter(x[i : i + n] for i in range(len(x) - n + 1)) for x in texts)
        if ours and theirs:
            precisions.append((ours & theirs).total() / ours.total())
            recalls.append((ours & theirs).total() / theirs.total())
    precision, recall = (np.mean(x) if x else 0 for x in (precisions, recalls))
    return 5 * precision * recall / (4 * precision + recall) if precision + recall else 0


@pytest.mark.parametrize("kind", ["charswap", "knn", "unconstrained"])
def test_success_on_michels_own_attacks_equals_an_independent_calculation(corpora, kind):
    names = ("src.fr", f"adv.{kind}.fr", "base.en", f"adv.{kind}.en", "ref.en")
    columns = [list(read_lines(corpora / "noisy/adversarial-fr-en" / name)) for name in names]
    kept, drops = [], []
    for source, attacked, before, after, reference in zip(*columns, strict=True):
        clean, damaged = plain_chrf(before, reference), plain_chrf(after, reference)
        kept.append(plain_chrf(attacked, source))
        drops.append(max(0, 1 - damaged / clean) if clean else 0)
    scores = attack_scores(*columns)
    assert scores["source_chrf"] == pytest.approx(100 * np.mean(kept))
    assert scores["chrf_drop"] == pytest.approx(100 * np.mean(drops))
    assert scores["success"] == pytest.approx(100 * np.mean(np.add(kept, drops) > 1))
