"""Which sentences systems are tested on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..corpora.plain import Row
from ..corpora.word_lists import read_word_lists
from ..errors import UserError
from ..storage.data_folder import DataFolder
from ..storage.run_folder import RunFolder
from .conditions import CLEAN, Condition, noisy_conditions
from .plan import Evaluation, TestChoice
from .seen_lines import seen_lines
from .systems import split_name
from .task import Task


def all_conditions(
    task: Task, runs: Sequence[RunFolder], plan: Evaluation
) -> tuple[str, list[Condition]]:
    """What the main test set is called, and every condition with the clean one first."""
    for flag in ("natural", "lowercase", "as_is", "glossary"):
        if getattr(plan, flag) and (obstacle := task.obstacle("translation's flags")):
            raise UserError(f"--{flag.replace('_', '-')} {obstacle}")
    sets = TestSets(task, runs, plan)
    main, *others = sets.chosen()
    clean = replace(main, label=CLEAN)
    lexicon = read_word_lists(plan.lexicon) if plan.lexicon else None
    conditions = [clean, *noisy_conditions(clean, plan.noise, task, plan.seed, lexicon), *others]
    conditions += map(sets.read, plan.domain)
    for spec in plan.natural:
        conditions += sets.natural_noise(spec)

    names = [condition.name for condition in conditions]
    for name in names:
        if names.count(name) > 1:
            raise UserError(
                f"two test sets are called {name}; name them apart, as in --domain NAME=P"
            )
    return main.label, conditions


@dataclass(frozen=True)
class TestSets:
    task: Task
    runs: Sequence[RunFolder]
    choice: TestChoice

    def chosen(self) -> list[Condition]:
        """The main set first: the first that was named, or of the data, or kept with the runs."""
        main, *others = [*map(self.read, self.choice.test)] or self._stored()
        return [replace(main, name=CLEAN), *others]

    def read(self, spec: str) -> Condition:
        name, path = split_name(spec)
        rows = self.task.read(path, self.choice.columns)
        return self._condition(name or _label(path), rows, self.runs)

    def natural_noise(self, spec: str) -> list[Condition]:
        """[NAME=]RAW,NORMALISED,REFERENCE...: text as people wrote it, and the same put right."""
        both, name = self.read(spec), split_name(spec)[0] or "natural"
        if len(both.references) < 2:
            raise UserError(f"--natural {spec}: expected three files, RAW,NORMALISED,REFERENCE")
        tidy, *references = both.references
        normalised = replace(both, sources=tidy, references=references)
        normalised = _called(normalised, f"{name}, normalised")
        raw = replace(normalised, sources=both.sources, base=normalised)
        return [normalised, _called(raw, f"{name}, raw")]

    def _stored(self) -> list[Condition]:
        folders = [run.held_out for run in self.runs if run.held_out.exists()]
        if self.choice.data:
            folders = [DataFolder(self.choice.data)]
        if not folders:
            raise UserError("these systems hold no test set; give one with --test P or --data DATA")
        folder, manifest = folders[0], folders[0].manifest
        # `prepare` has kept a run's own test sets out of its training, or was told not to.
        others = [run for run in self.runs if run.manifest.data != manifest.identity()]
        labels = {
            split: _label(manifest.inputs.get(split, "the held-out test set"))
            for split in folder.held_out()
            if split != "valid"
        }
        if self.choice.development or not labels:
            labels = {"valid": "the development set"}
        return [
            self._condition(label, list(folder.rows(split)), others)
            for split, label in labels.items()
        ]

    def _condition(self, label: str, rows: list[Row], runs: Sequence[RunFolder]) -> Condition:
        if not any(row[0].strip() for row in rows):
            raise UserError(f"{label}: has no sentences")
        seen = frozenset() if self.choice.keep_seen else seen_lines(rows, runs)
        rows = [row for place, row in enumerate(rows) if place not in seen]
        if not any(row[0].strip() for row in rows):
            raise UserError(
                f"{label}: every sentence of it was trained on; test on other text, "
                "or pass --keep-seen"
            )
        sources, *references = zip(*rows, strict=True)
        return _called(Condition("", "", sources, references, seen=seen), label)


def _called(condition: Condition, label: str) -> Condition:
    file_name = re.sub(r"[^\w.-]+", "-", label).strip(".-")[:100] or "set"
    return replace(condition, name=file_name, label=label)


def _label(spec: str) -> str:
    path = Path(spec.split(",")[0])
    is_generic = path.name.split(".")[0] in ("test", "dev", "valid") and path.parent.name
    return f"{path.parent.name}/{path.name}" if is_generic else path.name
