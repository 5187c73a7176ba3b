import json
import random
from itertools import product
from unicodedata import normalize

import msgspec
import numpy as np
import pytest
import sacrebleu

from tests.processes import finish, start
from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.corpora.synthetic import sentence_pair
from vat_nmt_plugin.evaluation import metrics, significance
from vat_nmt_plugin.evaluation.comparison import Comparison
from vat_nmt_plugin.evaluation.conditions import Condition, noisy_conditions
from vat_nmt_plugin.evaluation.diagnoses import add_diagnoses
from vat_nmt_plugin.evaluation.faults import count_faults
from vat_nmt_plugin.evaluation.metrics import corpus_score
from vat_nmt_plugin.evaluation.results import Gap
from vat_nmt_plugin.evaluation.translation_task import TranslationTask
from vat_nmt_plugin.text.noise import Noise

RNG = random.Random(3)
SOURCES, REFERENCES = zip(*(sentence_pair(RNG) for _ in range(60)), strict=True)
CLEAN = Condition("clean", "clean", SOURCES, [REFERENCES])
TASK = TranslationTask("de", "en")
CONDITIONS = [CLEAN, *noisy_conditions(CLEAN, ["typo"], TASK, seed=1, lexicon=None)]


def system(seed, clean=0.1, noisy=0.3):
    """A made-up system that garbles these shares of the reference's words."""
    rates = {"clean": clean, "typo-0.1": noisy}
    return {
        name: [list(Noise("typo", rate, seed=f"{seed} {name}").apply(REFERENCES))]
        for name, rate in rates.items()
    }


def results_of(comparison, system):
    results = comparison.results(system)
    for name, scores in results.conditions.items():
        add_diagnoses(scores, comparison, system, name)
    return msgspec.to_builtins(results)


def compare(ours, theirs, resamples=1000):
    outputs = {"a": theirs, "b": ours}
    return results_of(Comparison(TASK, CONDITIONS, outputs, resamples=resamples, seed=1), "b")


@pytest.mark.parametrize(
    "output, references",
    [
        ("noisy/adversarial-fr-en/base.en", ["noisy/adversarial-fr-en/ref.en"]),
        (
            "wmt/plain/generaltest2022.de-en.src.de",
            [f"wmt/plain/generaltest2022.de-en.ref.{x}.en" for x in "AB"],
        ),
    ],
)
def test_scores_and_signatures_equal_the_sacrebleu_command(corpora, tmp_path, output, references):
    # The command would count a decomposed accent as a mistake.
    (composed := tmp_path / "output").write_text(normalize("NFC", (corpora / output).read_text()))
    paths = [corpora / name for name in references]
    command = start("sacrebleu", *paths, "-i", composed, "-m", "bleu", "chrf", "-w", 6)
    lines = [list(read_lines(path)) for path in paths]
    scorers = metrics.bleu_scorer(lines), metrics.chrf_scorer(lines)
    for scorer, theirs in zip(scorers, json.loads(finish(command)[0]), strict=True):
        assert round(corpus_score(scorer, list(read_lines(corpora / output))), 6) == theirs["score"]
        assert scorer.signature == theirs["signature"]


def test_robust_and_consis_follow_their_definitions():
    outputs = system(1)
    (clean,), (noisy,) = outputs.values()
    row = compare(outputs, system(2))["conditions"]["typo-0.1"]

    def bleu(lines, references):
        return sacrebleu.corpus_bleu(lines, [references]).score

    assert row["robust"]["score"] == pytest.approx(
        100 * bleu(noisy, REFERENCES) / bleu(clean, REFERENCES)
    )
    assert row["consis"] == pytest.approx(2 / (1 / bleu(clean, noisy) + 1 / bleu(noisy, clean)))
    assert row["bleu"]["low"] < row["bleu"]["score"] < row["bleu"]["high"]


def test_a_system_against_itself_is_never_significant():
    results = compare(system(1), system(1))
    rows = [*results["conditions"].values(), results["overall"]]
    tests = [row[key]["versus"] for row in rows for key in ("bleu", "chrf", "robust") if key in row]
    assert len(tests) == 7
    assert {(test["score"], test["low"], test["high"], test["p"]) for test in tests} == {
        (0, 0, 0, 1)
    }


def test_a_real_difference_is_found_where_it_is():
    results = compare(system(1, noisy=0.1), system(2, noisy=0.5))
    assert significance.verdict(Gap(**results["overall"]["robust"]["versus"])) == 1
    assert significance.verdict(Gap(**results["conditions"]["clean"]["bleu"]["versus"])) == 0


def test_two_samples_of_one_system_are_told_apart_5_percent_of_the_time():
    scorer, trials = metrics.bleu_scorer([REFERENCES]), 600
    resampler, rejected = significance.Resampler(len(SOURCES), 199, 1), 0
    for trial in range(trials):
        samples = (
            list(Noise("word-drop", 0.2, seed=2 * trial + k).apply(REFERENCES)) for k in (0, 1)
        )
        first, second = map(scorer.scores, resampler.shuffle(*scorer.statistics(list(samples))))
        rejected += significance.p_value(first - second) < significance.LEVEL
    print(f"rejected {rejected} of {trials}")
    assert 0.025 < rejected / trials < 0.075


def test_the_p_value_approaches_the_exact_one():
    gaps = np.array([3.0, 1, -1, 2, 0, 0, 4, 1])
    exact = np.mean([abs(gaps @ signs) >= abs(gaps.sum()) for signs in product((1, -1), repeat=8)])
    first, second = significance.Resampler(8, 20_000, 1).shuffle(gaps[:, None], np.zeros((8, 1)))
    assert significance.p_value((first - second)[:, 0]) == pytest.approx(exact, abs=0.01)


def test_a_gap_within_the_spread_of_seeds_is_no_finding():
    def seeds(*rates):
        runs = [system(rate, noisy=rate) for rate in rates]
        return {name: [run[name][0] for run in runs] for name in runs[0]}

    estimate = compare(seeds(0.0, 0.1, 0.6), seeds(0.2, 0.7), 200)["overall"]["bleu"]
    assert estimate["score"] == pytest.approx(np.mean(estimate["seeds"])) and estimate["sd"] > 20
    assert estimate["versus"]["low"] > 0 and estimate["versus"]["p"] > 0.2


def test_holm():
    assert significance.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_faults():
    rows = [
        ("1.000,5 und 7 und 3", "1,000.5 and three", "1,000.5 and 7 and three"),
        ("Siehe www.a.de/12.", "See www.a.de/12 now", "See www.a.de/12."),
        ("https://b.de/x", "a dog a dog a dog a dog", "https://b.de/x"),
        ("ha ha ha ha", "ha ha ha ha", "ha ha ha ha"),
        ("Hund", " ", "dog"),
        ("", "", ""),
    ]
    expected = {"lost_numbers": (1, 2), "lost_urls": (1, 2), "looping": (1, 5), "empty": (1, 5)}
    expected |= {"lost_items": (0, 0), "dropped_content": (0, 1)}
    assert count_faults(*zip(*rows, strict=True)) == expected


def test_chinese_is_scored_by_its_own_tokeniser():
    output, reference = ["今天的天气非常好。"], ["今天的天气很好。"]
    expected = sacrebleu.corpus_bleu(output, [reference], tokenize="zh").score
    assert metrics.bleu(output, reference, lang="zh_CN").score == expected > 30


@pytest.mark.parametrize("kind", ["url", "emoji", "items"])
def test_carrying_an_insertion_over_costs_nothing(kind):
    clean = Condition("clean", "clean", REFERENCES, [REFERENCES])
    (noisy,) = noisy_conditions(clean, [f"{kind}:0.3"], TASK, seed=1, lexicon=None)
    answers = {"keeps": noisy.sources, "drops": REFERENCES}
    outputs = {name: {"clean": [REFERENCES], noisy.name: [x]} for name, x in answers.items()}
    comparison = Comparison(TASK, [clean, noisy], outputs, resamples=20, seed=1)
    keeps, drops = (results_of(comparison, name)["conditions"][noisy.name] for name in answers)
    for row in (keeps, drops):
        assert [row["bleu"]["score"], row["consis"]] == pytest.approx([100, 100])
    fault = "lost_urls" if kind == "url" else "lost_items"
    assert keeps["faults"][fault]["count"] == 0 < drops["faults"][fault]["count"]
