"""A study: data sets, and a grid of recipes, flags and seeds to train on each. All is checked."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TypeVar

from ..choices import SIZE
from ..corpora.catalogue import known_corpus
from ..corpora.settings import translation_settings
from ..errors import UserError
from ..evaluation.attacks.plan import DEBIAN_WORDNET, Attack
from ..evaluation.conditions import CLEAN, Condition, noisy_conditions
from ..evaluation.plan import Evaluation
from ..evaluation.translation_task import TranslationTask
from ..storage.configs import find_config
from ..storage.data_folder import DataFolder
from ..storage.flags import Layer, as_arguments, layer_of, layered
from ..storage.manifests import Backtranslation
from ..storage.records import Record, parse_record
from ..storage.yaml_files import read_yaml
from .recipes import Layers
from .study_file import SETTING_KEYS, Block, DataSet, Keys, StudyFile, keys_of
from .trainable import translation_files

_MOST_RUNS = 10_000
_BACKTRANSLATE_KEYS = ("method", "beam", "topk", "ratio", "upsample", "tag", "seed")
_FILE_KEYS = [key for key in DataSet.__struct_fields__ if key != "settings"]

Part = TypeVar("Part", bound=Record)


@dataclass(frozen=True)
class Variant:
    name: str
    recipe: str
    size: str
    flags: list[str]
    backtranslated: bool


@dataclass(frozen=True)
class Study:
    data: dict[str, DataSet]
    variants: list[Variant]
    seeds: list[int]
    evaluation: Evaluation
    backtranslate: Keys
    reverse: Variant  # how a reverse model is trained
    attacks: dict[str, Attack]  # by their folders' names


def read_study(name: str, data: Path | None = None, seeds: list[int] | None = None) -> Study:
    """`name` is a file, or one of the shipped studies. `data` and `seeds` replace its own."""
    path = find_config("studies", name)
    try:
        file = _parsed(read_yaml(path), StudyFile, "the file")
        if seeds:
            file.seeds = list(seeds)
        return _study(file, data)
    except UserError as error:
        raise UserError(str(error) if str(path) in str(error) else f"{path}: {error}") from None


def _parsed(value: object, kind: type[Part], place: str) -> Part:
    return parse_record(keys_of(value, kind.__struct_fields__, place), kind, place)


def _study(file: StudyFile, override: Path | None) -> Study:
    seeds = [seed for seed in file.seeds if type(seed) is int]
    if not seeds or len(set(seeds)) < len(file.seeds):
        raise UserError(f"seeds must be different whole numbers, not {file.seeds}")
    sets = _data_sets(file, override)
    blocks = [_parsed(block, Block, "systems") for block in file.systems]
    runs = sum(math.prod(map(len, _axes(file, block))) for block in blocks) * len(seeds)
    if runs * len(sets) > _MOST_RUNS:
        raise UserError(f"it would train {runs * len(sets):,} runs; the most is {_MOST_RUNS:,}")

    labels = any(map(_is_labelled, sets.values()))
    variants = [variant for block in blocks for variant in _variants(file, block, labels)]
    names = [variant.name for variant in variants]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise UserError(f"two systems would be called {twice}; move what differs into `grid`")
    if not sets or not variants:
        raise UserError("a study needs `data`, or --data DATA, and at least one recipe")
    if any(x.backtranslated for x in variants) and not all(x.mono for x in sets.values()):
        raise UserError("`backtranslated` needs `mono` in each data set")

    backtranslate = keys_of(file.backtranslate, _BACKTRANSLATE_KEYS, "backtranslate")
    parse_record(backtranslate, Backtranslation, "backtranslate")
    reverse = next(_variants(file, Block(recipes=["baseline"], grid=None), labels=False))
    attacks = {_safe(name): _attack(name, keys) for name, keys in file.attack.items()}
    return Study(sets, variants, seeds, _evaluation(file, names), backtranslate, reverse, attacks)


def _evaluation(file: StudyFile, systems: list[str]) -> Evaluation:
    keys = keys_of(file.evaluate, Evaluation.__struct_fields__, "evaluate")
    if isinstance(noise := keys.get("noise"), list):  # YAML cuts [typo:0.05,0.1] in two
        keys["noise"] = [str(spec) for spec in noise]
    plan = parse_record(keys, Evaluation, "evaluate")
    plan.baseline = plan.baseline or systems[0]
    if plan.baseline not in systems:
        raise UserError(f"evaluate: baseline must be one of {', '.join(systems)}")
    # A misspelt noise should show now, and not after days of training.
    nothing, lexicon = Condition(CLEAN, CLEAN, [], []), {"": [""]} if plan.lexicon else None
    noisy_conditions(nothing, plan.noise, TranslationTask("en", "de"), plan.seed, lexicon)
    return plan


def _attack(name: str, value: object) -> Attack:
    keys = keys_of(value, Attack.__struct_fields__, f"attack: {name}")
    if isinstance(keys.get("method"), str):
        keys["method"] = [keys["method"]]
    if isinstance(keys.get("wordnet"), bool):
        keys["wordnet"] = str(DEBIAN_WORDNET) if keys["wordnet"] else None
    return parse_record(keys, Attack, f"attack: {name}")


def _data_sets(file: StudyFile, override: Path | None) -> dict[str, DataSet]:
    written = {Path(file.data).name: file.data} if isinstance(file.data, str) else file.data
    sets = {_safe(name): _data_set(f"data: {name}", value) for name, value in written.items()}
    if not override:
        return sets
    tgt = DataFolder(override).manifest.settings.tgt
    fitting = (own.mono for own in sets.values() if own.settings.get("tgt", tgt) == tgt)
    mono: list[str] = next(filter(None, fitting), [])
    return {_safe(override.resolve().name): DataSet(path=str(override), mono=mono)}


def _data_set(place: str, value: object) -> DataSet:
    written = {"path": value} if isinstance(value, str) else value
    keys = keys_of(written, _FILE_KEYS + SETTING_KEYS, place)
    if "path" in keys:
        keys_of(keys, ("path", "mono"), f"{place}, which has a path")
    elif "corpus" in keys:
        allowed = [key for key in _FILE_KEYS + SETTING_KEYS if key not in ("train", "valid")]
        keys_of(keys, allowed, f"{place}, which has a corpus")
    settings = {key: _setting(key, keys.pop(key)) for key in SETTING_KEYS if key in keys}
    data = parse_record({**keys, "settings": settings}, DataSet, place)
    if data.path:
        return data

    missing = [] if "task" in settings else [key for key in ("src", "tgt") if key not in settings]
    if missing or not (data.train or data.corpus):
        raise UserError(f"{place} lacks {(missing or ['train'])[0]}")
    if "task" in settings:
        from ..labelling.prepare import labelling_settings

        labelling_settings(settings)
    else:
        checked = translation_settings(None, settings)
        if data.corpus:
            known_corpus(data.corpus, checked.src, checked.tgt)
    return data


def _setting(key: str, value: object) -> object:
    """YAML reads the bare word `true` as a boolean, and a column's number as a number."""
    if key == "case" and value is True:
        return "true"
    if key in ("columns", "text_column") and isinstance(value, list):
        return [str(column) for column in value]
    return str(value) if key == "label_column" else value


def _is_labelled(data: DataSet) -> bool:
    folder = DataFolder(Path(data.path or ""))
    return "task" in data.settings or bool(data.path and folder.exists() and folder.manifest.scheme)


def _merged(top: Keys | None, own: Keys | None) -> Keys:
    return {} if own is None else {**(top or {}), **own}


def _axes(file: StudyFile, block: Block) -> list[list[object]]:
    """The recipes, and then the values of each flag of the grid."""
    recipes = next((x for x in (block.recipes, file.recipes) if x is not None), ["baseline"])
    grid = _merged(file.grid, block.grid).values()
    return [list(recipes), *(values if isinstance(values, list) else [values] for values in grid)]


def _variants(file: StudyFile, block: Block, labels: bool) -> Iterator[Variant]:
    size = block.size or file.size or SIZE
    synthetic = file.backtranslated if block.backtranslated is None else block.backtranslated
    for recipe, *values in product(*_axes(file, block)):
        point = dict(zip(_merged(file.grid, block.grid), values, strict=True))
        layer = layer_of({**_merged(file.flags, block.flags), **point})
        _check_flags(layer, find_config("recipes", str(recipe)), size, labels)
        parts = [Path(str(recipe)).stem, *(f"{flag}={value}" for flag, value in point.items())]
        name = _safe(",".join(["bt", *parts] if synthetic else parts))
        yield Variant(name, str(recipe), size, as_arguments(layered(layer)), bool(synthetic))


def _check_flags(layer: Layer, recipe: Path, size: str, labels: bool) -> None:
    if "seed" in layer:
        raise UserError("give seeds under `seeds`, not as a flag")
    given, files = layered(layer), translation_files(recipe, size)
    if labels:
        from ..labelling.training import labelling_files

        files = labelling_files("classify", recipe, given)
    flags = Layers.read(files, size, given).resolved()
    for name, values in layer.items():
        if values is None and name in flags:
            raise UserError(f"{name}: false cannot remove a flag here; do that in a recipe file")


def _safe(name: str) -> str:
    return re.sub(r"[^\w.,=+-]+", "_", name).lstrip(".") or "_"
