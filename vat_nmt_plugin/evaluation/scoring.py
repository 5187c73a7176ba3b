"""From systems' outputs to the results of a report."""

from collections.abc import Mapping, Sequence

from ..storage.training_log import read_training_log
from .comparison import Comparison
from .conditions import CLEAN, Condition
from .diagnoses import add_diagnoses
from .examples import telling_examples
from .outputs import Outputs
from .plan import Evaluation
from .report.answer import answers
from .report.names import NAMES
from .results import Results, Settings, SystemResults
from .significance import enough_resamples
from .systems import System, any_lowercases
from .task import Task


def score_systems(
    task: Task,
    systems: Sequence[System],
    test_set: str,
    conditions: Sequence[Condition],
    outputs: Mapping[str, Outputs],
    plan: Evaluation,
) -> Results:
    resamples = max(plan.resamples, enough_resamples(len(conditions)))
    lowercase = plan.lowercase or any_lowercases(systems)
    comparison = Comparison(
        task, conditions, outputs, resamples=resamples, seed=plan.seed, lowercase=lowercase
    )
    results = Results(
        src=task.languages[0],
        tgt=task.languages[1],
        test_set=test_set,
        baseline=comparison.baseline,
        settings=Settings(plan.beam, resamples, plan.seed, plan.as_is),
        metric=comparison.metric,
        signatures={NAMES[x]: comparison.scorer(x, CLEAN).signature for x in task.metrics},
        conditions={condition.name: condition.facts() for condition in conditions},
        systems={system.name: _results_of(system, comparison) for system in systems},
        examples=telling_examples(comparison),
    )
    results.answers = answers(results)
    return results


def _results_of(system: System, comparison: Comparison) -> SystemResults:
    results = comparison.results(system.name)
    for name, scores in results.conditions.items():
        if scores.bleu:
            add_diagnoses(scores, comparison, system.name, name)
    results.runs = len(system.models) or 1
    optimizers = set()
    for run in system.runs:
        optimizers.update(run.manifest.flags.get("optimizer", []))
        if log := read_training_log(run.log):
            results.training.append(log)
    results.optimizers = sorted(optimizers)
    return results
