"""Runs a study. Every step resumes or is skipped by its own command's rules."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ..decoding.opening import open_run, task_of
from ..errors import UserError, describe
from ..evaluation.attacks.results import AttackResults
from ..evaluation.results import Results
from ..evaluation.systems import System
from ..evaluation.test_sets import all_conditions
from ..runtime.jobs import Cluster
from ..runtime.launcher import require_alone
from ..storage.data_folder import DataFolder
from ..storage.files import exclusive
from ..storage.run_folder import RunFolder
from ..training.planning import Precedent
from ..training.resuming import has_begun
from ..training.study_file import DataSet
from ..training.study_plan import Study, Variant
from .evaluate import evaluate
from .prepare import prepare
from .train import train

logger = logging.getLogger(__name__)


@dataclass
class StudyRunner:
    study: Study
    out: Path
    extra_flags: Sequence[str] = ()  # for every run
    local: Sequence[Path] = ()  # where archives and monolingual files lie
    cluster: Cluster = field(default_factory=Cluster)
    failures: list[str] = field(default_factory=list)
    attacked: dict[Path, AttackResults] = field(default_factory=dict)

    def describe(self) -> Iterator[str]:
        """One line for each run: its state and what it trains."""
        for name in self.study.data:
            for variant in self.study.variants:
                for seed in self.study.seeds:
                    run = RunFolder(self._run_path(name, variant, seed))
                    state = "done" if run.model.exists() else "begun" if run.exists() else "to do"
                    flags = ["--recipe", variant.recipe]
                    if "task" not in self.study.data[name].settings:
                        flags += ["--size", variant.size]
                    yield f"{state}: {run.path}: {shlex.join(flags + self._flags(variant, seed))}"

    def run(self) -> dict[Path, Results]:
        """Return each report's results. What fails is left out and listed in `failures`."""
        require_alone("study")
        reports = {}
        self.out.mkdir(parents=True, exist_ok=True)
        with exclusive(self.out):
            for name, spec in self.study.data.items():
                with self._survived(name):
                    reports[self.out / name / "report"] = self._run_data_set(name, spec)
        return reports

    def _run_data_set(self, name: str, spec: DataSet) -> Results:
        # A fault in any file should show before the training.
        mono = [self._find(file) for file in spec.mono]
        attacks = {
            folder: replace(plan, synonyms=plan.synonyms and self._find(str(plan.synonyms)))
            for folder, plan in self.study.attacks.items()
        }
        data = self._prepared(name, spec)
        task, plan = task_of(data), self.study.evaluation
        plan = replace(plan, data=plan.data or data.path)
        all_conditions(task, [], plan)

        folders = {False: data.path}  # by whether it has synthetic pairs
        if any(variant.backtranslated for variant in self.study.variants):
            with self._survived(f"{name}, back-translation"):
                folders[True] = self._backtranslated(name, data.path, mono)
        systems = self._trained(name, folders)
        if not systems:
            raise UserError("no run finished, so there is no report")
        if plan.baseline not in [system.name for system in systems]:
            plan.baseline = systems[0].name

        results = evaluate(task, systems, self.out / name / "report", plan)
        for folder, attack_plan in attacks.items():
            from .attack import attack  # imports fairseq, which takes seconds

            out = self.out / name / f"attack-{folder}"
            with self._survived(out):
                self.attacked[out] = attack(task, systems, out, attack_plan, plan)
        return results

    def _trained(self, name: str, data: dict[bool, Path]) -> list[System]:
        """The systems that have at least one finished run."""
        variants = [variant for variant in self.study.variants if variant.backtranslated in data]
        calls = {}
        for variant in variants:
            precedent = self.precedent(name, variant)
            for seed in self.study.seeds:
                path = self._run_path(name, variant, seed)
                calls[str(path.relative_to(self.out))] = partial(
                    train,
                    data[variant.backtranslated],
                    path,
                    recipe=variant.recipe,
                    size=variant.size,
                    extra=self._flags(variant, seed),
                    precedent=precedent,
                )
        failed = set()
        for job, failure in self.cluster.run(calls, self.out / ".jobs"):
            if failure:
                failed.add(self.out / job)
                self._note(self.out / job, failure)

        systems = []
        for variant in variants:
            models = []
            for path in (self._run_path(name, variant, seed) for seed in self.study.seeds):
                if path not in failed:
                    with self._survived(path):
                        models.append(open_run(path))
            if models:
                systems.append(System(variant.name, models))
        return systems

    def precedent(self, name: str, variant: Variant) -> Precedent | None:
        """Runs that join earlier ones have to be trained like them, or they would not compare."""
        alike = [other for other in self.study.variants if other.size == variant.size]
        for other in sorted(alike, key=lambda x: (x != variant, x.recipe != variant.recipe)):
            for run in map(RunFolder, sorted((self.out / name / other.name).glob("seed-*"))):
                with suppress(UserError):  # a damaged run is reported when its turn comes
                    if has_begun(run):
                        return Precedent(run.manifest, self._flags(other, seed=0))
        return None

    def _prepared(self, name: str, spec: DataSet) -> DataFolder:
        out = self.out / name / "data"
        if spec.path:
            return DataFolder(Path(spec.path))
        if "task" in spec.settings:
            from ..labelling.prepare import prepare_labelled

            return prepare_labelled(
                out=out,
                train=[self._find(file) for file in spec.train],
                valid=spec.valid and self._find(spec.valid),
                tests=[self._find(file) for file in spec.test],
                **spec.settings,
            )
        return prepare(
            out=out,
            train=spec.train,
            valid=spec.valid,
            tests=spec.test,
            corpus=spec.corpus,
            local=self.local,
            misaligned=spec.misaligned,
            max_dropped=spec.max_dropped,
            **spec.settings,  # type: ignore[arg-type]
        )

    def _backtranslated(self, name: str, data: Path, mono: list[Path]) -> Path:
        from .backtranslate import backtranslate

        out, reverse = self.out / name / "data-bt", self.study.reverse
        flags = [*reverse.flags, *self.extra_flags]
        backtranslate(
            data,
            mono,
            out,
            reverse_size=reverse.size,
            reverse_flags=flags,
            cluster=self.cluster,
            **self.study.backtranslate,  # type: ignore[arg-type]
        )
        return out

    def _located(self, file: str) -> Path:
        places = [Path(file), *(folder / file for folder in self.local)]
        return next(filter(Path.is_file, places), places[0])

    def _find(self, file: str) -> Path:
        if not (found := self._located(file)).is_file():
            raise UserError(f"{file}: no such file here or in a --from folder")
        return found

    def _run_path(self, name: str, variant: Variant, seed: int) -> Path:
        return self.out / name / variant.name / f"seed-{seed}"

    def _flags(self, variant: Variant, seed: int) -> list[str]:
        flags = [*variant.flags, *self.extra_flags, "--seed", str(seed)]
        for place in (n + 1 for n, flag in enumerate(flags) if flag == "--noise-lexicon"):
            flags[place] = str(self._located(flags[place]))
        return flags

    @contextmanager
    def _survived(self, what: object) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # whatever stops one part, the others are worth having
            self._note(what, describe(error))

    def _note(self, what: object, failure: str) -> None:
        self.failures.append(f"{what}: {failure}")
        logger.warning("failed: %s", self.failures[-1])
