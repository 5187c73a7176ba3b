"""From systems to a report on their robustness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..corpora.word_lists import read_word_lists
from ..decoding.stored_model import StoredLabeller
from ..errors import UserError, require_choice, require_count
from ..evaluation.comparison import Comparison, Outputs
from ..evaluation.conditions import CLEAN, Condition, noisy_conditions
from ..evaluation.examples import telling_examples
from ..evaluation.outputs import given_outputs, label_outputs, model_outputs
from ..evaluation.report.answer import answers
from ..evaluation.report.names import NAMES
from ..evaluation.report.page import REPORT_FILES, write_report
from ..evaluation.significance import enough_resamples
from ..evaluation.systems import System, scheme_of
from ..evaluation.test_sets import find_test_sets, labelling, natural_noise
from ..evaluation.translation_comparison import TranslationComparison
from ..labelling.metrics import LabelComparison
from ..storage.files import replace_texts, require_own
from ..training.training_log import read_training_log
from .translate import DEVICES, ENGINES

_MARK = "report_version"


@dataclass(frozen=True)
class Evaluation:
    baseline: str | None = None  # None: the system named baseline, or else the first
    data: Path | None = None
    test: Sequence[str] = ()
    domain: Sequence[str] = ()
    natural: Sequence[str] = ()
    development: bool = False
    noise: Sequence[str] | None = None
    lexicon: Path | None = None
    lowercase: bool = False
    beam: int = 5
    seed: int = 1
    resamples: int = 1000
    engine: str = "auto"
    device: str = "cpu"
    cache: Path | None = None

    def __post_init__(self) -> None:
        require_count("beam", self.beam)
        require_count("resamples", self.resamples)
        require_choice("engine", self.engine, ENGINES)
        require_choice("device", self.device, DEVICES)


def evaluate(
    systems: Sequence[System], src: str, tgt: str, out: Path, **options: Any
) -> dict[str, Any]:
    """Write the report into `out`, and return its results. `options` are those of Evaluation."""
    settings = Evaluation(**options)
    systems = _baseline_first(systems, settings.baseline)
    require_own(out / "results.json", _MARK, (*REPORT_FILES, "inputs", "outputs"))
    test_set, conditions = build_conditions(systems, src, tgt, settings)
    resamples = max(settings.resamples, enough_resamples(len(conditions)))
    statistics = {"resamples": resamples, "seed": settings.seed}
    outputs = _outputs(systems, conditions, settings)
    shared: dict[str, Any] = {"baseline": systems[0].name, **statistics}
    comparison: Comparison
    if scheme := scheme_of(systems):
        comparison = LabelComparison(conditions, outputs, scheme=scheme, **shared)
    else:
        lowers = settings.lowercase or any(m.subwords.lowercases for s in systems for m in s.models)
        comparison = TranslationComparison(
            conditions, outputs, lang=tgt, lowercase=lowers, **shared
        )
    results = {
        _MARK: 1,
        **{"src": src, "tgt": tgt, "test_set": test_set, "baseline": systems[0].name},
        "settings": {"beam": settings.beam, **statistics},
        "metric": comparison.metrics[0],
        "signatures": {NAMES[x]: comparison.scorer(x, CLEAN).signature for x in comparison.metrics},
        "conditions": {condition.name: condition.describe() for condition in conditions},
        "systems": {s.name: comparison.results(s.name) | _training(s) for s in systems},
        "examples": telling_examples(comparison),
    }
    results["answers"] = answers(results)
    write_report(results, out)
    replace_texts(out / "inputs", {f"{c.name}.txt": c.sources for c in conditions})
    for system in (system for system in systems if len(system.models) == 1):
        texts = {f"{name}.txt": runs[0] for name, runs in outputs[system.name].items()}
        replace_texts(out / "outputs" / system.folder_name, texts)
    return results


def _outputs(
    systems: Sequence[System], conditions: Sequence[Condition], settings: Evaluation
) -> dict[str, Outputs]:
    # Ready files first: a fault in one should not wait for the decoding.
    outputs: dict[str, Outputs] = {
        s.name: given_outputs(s, conditions) if s.output else {} for s in systems
    }
    cache = settings.cache or user_cache_path("vat-nmt") / "translations"
    decoding = {"beam": settings.beam, "engine": settings.engine, "device": settings.device}
    for system in (system for system in systems if system.models):
        runs = [
            label_outputs(model, conditions)
            if isinstance(model, StoredLabeller)
            else model_outputs(model, conditions, Path(cache), **decoding)
            for model in system.models
        ]
        outputs[system.name] = {c.name: [run[c.name] for run in runs] for c in conditions}
    return outputs


def _baseline_first(systems: Sequence[System], wanted: str | None) -> list[System]:
    def is_meant(system: System, name: str) -> bool:
        paths = [system.output, *(m.run.path if m.run else m.checkpoint for m in system.models)]
        return name == system.name or any(p and p.resolve() == Path(name).resolve() for p in paths)

    found = [system for system in systems if is_meant(system, wanted or "baseline")]
    if wanted and not found:
        raise UserError(
            f"--baseline {wanted}: the systems are {', '.join(s.name for s in systems)}"
        )
    return sorted(systems, key=lambda system: system is not (found or systems)[0])


def build_conditions(
    systems: Sequence[System], src: str, tgt: str, settings: Evaluation
) -> tuple[str, list[Condition]]:
    data = Path(settings.data) if settings.data else None
    if (scheme := labelling(systems, data)) and (settings.natural or settings.lowercase):
        raise UserError("--natural and --lowercase are for translation; see --domain")
    main, *others = find_test_sets(
        systems,
        src,
        tgt,
        data=data,
        tests=settings.test,
        domains=settings.domain,
        development=settings.development,
    )
    clean = replace(main, label=CLEAN)
    lexicon = read_word_lists(Path(settings.lexicon)) if settings.lexicon else None
    conditions = [
        clean,
        *noisy_conditions(
            clean, settings.noise, lang=src, seed=settings.seed, lexicon=lexicon, scheme=scheme
        ),
    ]
    conditions += [
        *others,
        *(c for spec in settings.natural for c in natural_noise(spec, src, tgt)),
    ]
    names = [condition.name for condition in conditions]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UserError(f"two test sets are called {twice}; name them apart, as in --domain NAME=P")
    return main.label, conditions


def _training(system: System) -> dict[str, Any]:
    runs = [model.run for model in system.models if model.run]
    logs = (read_training_log(run.log) for run in runs)
    optimizers = {x for run in runs for x in run.read_manifest()["flags"].get("optimizer", [])}
    return {
        "runs": len(system.models) or 1,
        "training": [log for log in logs if log],
        "optimizers": sorted(optimizers),
    }
