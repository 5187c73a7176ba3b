"""Runs a study. Every step resumes or is skipped by its own command's rules."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..decoding.stored_model import open_run
from ..errors import UserError, describe
from ..evaluation.systems import System
from ..labelling.prepare import prepare_labelled
from ..runtime.jobs import Cluster
from ..runtime.launcher import require_alone
from ..storage.data_folder import DataFolder
from ..storage.files import exclusive
from ..storage.run_folder import RunFolder
from ..training.resuming import size_for
from .evaluate import Evaluation, build_conditions, evaluate
from .prepare import prepare
from .prepare_known import prepare_known
from .study_plan import Study, Variant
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
    attacked: dict[Path, dict[str, Any]] = field(default_factory=dict)  # each attack's results

    def describe(self) -> Iterator[str]:
        """One line for each run: its state and what it trains."""
        for name in self.study.data:
            for variant in self.study.variants:
                for seed in self.study.seeds:
                    run = RunFolder(self._run_path(name, variant, seed))
                    state = "done" if run.model.exists() else "begun" if run.exists() else "to do"
                    flags = ["--recipe", variant.recipe]
                    if "task" not in self.study.data[name]:
                        flags += ["--size", self._sizes[variant.size]]
                    yield f"{state}: {run.path}: {shlex.join(flags + self._flags(variant, seed))}"

    def run(self) -> dict[Path, dict[str, Any]]:
        """Return each report's results. What fails is left out and listed in `failures`."""
        require_alone("study")
        reports = {}
        self.out.mkdir(parents=True, exist_ok=True)
        with exclusive(self.out):
            for name, spec in self.study.data.items():
                with self._survived(name):
                    reports[self.out / name / "report"] = self._run_data_set(name, spec)
        return reports

    def _run_data_set(self, name: str, spec: dict[str, Any]) -> dict[str, Any]:
        mono = [*map(self._find, spec.get("mono", ()))]
        data = {False: self._prepared(name, spec)}
        settings = DataFolder(data[False]).read_manifest()["settings"]
        options = {"data": data[False], **self.study.evaluate}
        attacks: dict[str, dict[str, Any]] = {
            folder: plan
            | ({"synonyms": self._find(plan["synonyms"])} if "synonyms" in plan else {})
            for folder, plan in self.study.attacks.items()
        }
        # A fault in the test sets should show before the training.
        build_conditions([], settings["src"], settings["tgt"], Evaluation(**options))
        if any(variant.backtranslated for variant in self.study.variants):
            with self._survived(f"{name}, back-translation"):
                data[True] = self._backtranslated(name, data[False], mono)
        systems = self._trained(name, data)
        if not systems:
            raise UserError("no run finished, so there is no report")
        if options["baseline"] not in [system.name for system in systems]:
            options["baseline"] = systems[0].name
        task = systems, settings["src"], settings["tgt"]
        results = evaluate(*task, self.out / name / "report", **options)
        test_set = {"data": data[False], "tests": options.get("test", ())}
        test_set["development"] = options.get("development", False)
        for folder, plan in attacks.items():
            from .attack import attack  # imports fairseq, which takes seconds

            with self._survived(out := self.out / name / f"attack-{folder}"):
                self.attacked[out] = attack(*task, out, test_set=test_set, **plan)
        return results

    def _trained(self, name: str, data: dict[bool, Path]) -> list[System]:
        """The systems that have at least one finished run."""
        variants = [variant for variant in self.study.variants if variant.backtranslated in data]
        paths = {v.name: [self._run_path(name, v, s) for s in self.study.seeds] for v in variants}
        calls = {
            str(path.relative_to(self.out)): partial(
                train,
                data[variant.backtranslated],
                path,
                recipe=variant.recipe,
                size=self._sizes[variant.size],
                extra=self._flags(variant, seed),
            )
            for variant in variants
            for path, seed in zip(paths[variant.name], self.study.seeds, strict=True)
        }
        failed = set()
        for job, failure in self.cluster.run(calls, self.out / ".jobs"):
            if failure:
                failed.add(self.out / job)
                self._note(self.out / job, failure)
        models: dict[str, list[Any]] = {system: [] for system in paths}
        for system, runs in paths.items():
            for path in (path for path in runs if path not in failed):
                with self._survived(path):
                    models[system].append(open_run(path))
        return [System(system, found) for system, found in models.items() if found]

    def _prepared(self, name: str, spec: dict[str, Any]) -> Path:
        if "path" in spec:
            return Path(spec["path"])
        out = self.out / name / "data"
        options = {k: v for k, v in spec.items() if k not in ("corpus", "mono", "test")}
        if "task" in spec:
            files = {key: [*map(self._find, spec.get(key, ()))] for key in ("train", "test")}
            options |= {
                "train": files["train"],
                "valid": "valid" in spec and self._find(spec["valid"]),
            }
            prepare_labelled(out=out, tests=files["test"], **options)
        elif "corpus" in spec:
            prepare_known(
                spec["corpus"], out=out, local=self.local, tests=spec.get("test", ()), **options
            )
        else:
            prepare(out=out, tests=spec.get("test", ()), **options)
        return out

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
            **self.study.backtranslate,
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

    @cached_property
    def _sizes(self) -> dict[str, str]:
        """Runs that join older ones have to be trained like them, or they would not compare."""
        runs = [*map(RunFolder, self.out.glob("*/*/seed-*"))]
        return {size: size_for(runs, size) for size in {x.size for x in self.study.variants}}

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
