"""From systems to attacked sentences, and what the attacks achieved."""

from collections.abc import Sequence
from pathlib import Path

from ..decoding.opening import require_data_for
from ..errors import UserError
from ..evaluation.attacks.campaign import attack_model, rows_to_attack
from ..evaluation.attacks.plan import Attack
from ..evaluation.attacks.results import FIRST_KEY, AttackResults, Outcome
from ..evaluation.attacks.swap_lists import SwapLists
from ..evaluation.plan import TestChoice
from ..evaluation.systems import System, any_lowercases, require_comparable
from ..evaluation.task import Lines, Task
from ..evaluation.test_sets import TestSets
from ..storage.own_files import OwnFiles
from ..storage.records import as_json

SUMMARY = "attack.json"


def attack(
    task: Task, systems: Sequence[System], out: Path, plan: Attack, choice: TestChoice
) -> AttackResults:
    """Write the results and the sentences into `out`."""
    _check(task, systems, plan)
    require_data_for(task, choice.data)
    files = OwnFiles(out / SUMMARY, FIRST_KEY)
    files.require_room(SUMMARY, "sentences/source.txt", "sentences/reference.txt")

    runs = [run for system in systems for run in system.runs]
    sets, lowercase = TestSets(task, runs, choice).chosen(), any_lowercases(systems)
    firsts = [system.models[0].attack_target(plan.beam, lowercase) for system in systems]
    rows = rows_to_attack(sets[0], firsts, plan)
    known_text = [line for condition in sets for line in condition.sources]
    if runs and runs[0].held_out.exists():
        known_text += [row[0] for row in runs[0].held_out.held_out_rows()]
    sentences = [firsts[0].sentence(row[0]) for row in rows]
    lists = SwapLists(plan, task, sentences, firsts[0], known_text)

    results = AttackResults(sets[0].label, plan, len(rows), lowercase, {})
    texts: dict[str, Lines] = {
        "source.txt": [row[0] for row in rows],
        "reference.txt": [row[1] for row in rows],
    }
    for system, first in zip(systems, firsts, strict=True):
        outcome, own_texts = attack_model(first, rows, lists)
        seeds = [outcome]
        for model in system.models[1:]:
            seeds.append(attack_model(model.attack_target(plan.beam, lowercase), rows, lists)[0])
        results.systems[system.name] = Outcome.mean_of(seeds)
        for name, lines in own_texts.items():
            texts[f"{system.folder_name}/{name}"] = lines

    contents = {f"sentences/{name}": "\n".join([*lines, ""]) for name, lines in texts.items()}
    files.replace({**contents, SUMMARY: as_json(results.stored())})
    return results


def _check(task: Task, systems: Sequence[System], plan: Attack) -> None:
    for system in systems:
        if not system.models:
            raise UserError(f"{system.output}: an attack needs a model, not its output")
    require_comparable(systems, task)
    for method in plan.method:
        if obstacle := task.obstacle(method):
            raise UserError(obstacle)
