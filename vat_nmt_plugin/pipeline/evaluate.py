"""From systems to a report on their robustness."""

from collections.abc import Sequence
from pathlib import Path

from ..decoding.opening import require_data_for
from ..evaluation.outputs import system_outputs
from ..evaluation.plan import Evaluation
from ..evaluation.report.page import REPORT_FILES, RESULTS, report_files, text_files
from ..evaluation.results import FIRST_KEY, Results
from ..evaluation.scoring import score_systems
from ..evaluation.systems import System, baseline_first, require_comparable
from ..evaluation.task import Task
from ..evaluation.test_sets import all_conditions
from ..storage.own_files import OwnFiles


def evaluate(task: Task, systems: Sequence[System], out: Path, plan: Evaluation) -> Results:
    """Write the report into `out`, and return its results."""
    require_comparable(systems, task)
    require_data_for(task, plan.data)
    systems = baseline_first(systems, plan.baseline)
    runs = [run for system in systems for run in system.runs]
    test_set, conditions = all_conditions(task, runs, plan)
    files = OwnFiles(out / RESULTS, FIRST_KEY)
    files.require_room(*REPORT_FILES, *text_files((), conditions, {}))

    outputs = system_outputs(systems, conditions, plan.decoding(), plan.cache)
    results = score_systems(task, systems, test_set, conditions, outputs, plan)
    files.replace(text_files(systems, conditions, outputs) | report_files(results))
    return results
