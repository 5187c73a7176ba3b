"""A study's YAML file: data sets, and a grid of recipes, flags and seeds to train on each."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any

from ..corpora.catalogue import known_corpus
from ..errors import UserError
from ..evaluation.attacks.plan import DEBIAN_WORDNET, Attack
from ..evaluation.conditions import CLEAN, Condition, noisy_conditions
from ..labelling.prepare import LabelSettings
from ..storage.data_folder import DataFolder
from ..training.recipes import (
    as_arguments,
    find_config,
    flags_of,
    read_yaml,
    resolve_flags,
    resolve_labelling_flags,
)
from .evaluate import Evaluation
from .prepare import Settings

_BLOCK_KEYS = ("recipes", "size", "flags", "grid", "backtranslated")
_KEYS = ("data", "systems", "seeds", "evaluate", "attack", "backtranslate", *_BLOCK_KEYS)
_SETTINGS = [x.name for x in fields(Settings)]
_DATA_KEYS = ("corpus", "train", "valid", "test", "mono", "path", *_SETTINGS)
_LABEL_SETTINGS = [x.name for x in fields(LabelSettings)]
_ATTACK_KEYS = [x.name for x in fields(Attack)]
_BACKTRANSLATE_KEYS = ("method", "beam", "topk", "ratio", "upsample", "tag", "seed")
_LISTS = (
    *("recipes", "seeds", "systems", "train", "test", "mono", "domain", "natural", "noise"),
    "text_column",
)


@dataclass(frozen=True)
class Variant:
    name: str
    recipe: str
    size: str
    flags: list[str]
    backtranslated: bool


@dataclass(frozen=True)
class Study:
    data: dict[str, dict[str, Any]]
    variants: list[Variant]  # the first is the baseline, unless `evaluate` names another
    seeds: list[int]
    evaluate: dict[str, Any]
    backtranslate: dict[str, Any]
    reverse: Variant  # how a reverse model is trained
    attacks: dict[str, dict[str, Any]] = field(default_factory=dict)  # by their folders' names


def read_study(name: str, data: Path | None = None, seeds: list[int] | None = None) -> Study:
    """`name` is a file, or one of the shipped studies. `data` and `seeds` replace its own."""
    path = find_config("studies", name)
    try:
        return _study(
            _mapping(read_yaml(path), _KEYS, "the file") | ({"seeds": seeds} if seeds else {}), data
        )
    except UserError as error:
        raise UserError(str(error) if str(path) in str(error) else f"{path}: {error}") from None


def _study(top: dict[str, Any], override: Path | None) -> Study:
    seeds = top.get("seeds", [1])
    if not seeds or not all(type(seed) is int for seed in seeds) or len({*seeds}) < len(seeds):
        raise UserError(f"seeds must be different whole numbers, not {seeds}")

    sets = top.get("data", {})
    sets = {Path(sets).name: sets} if isinstance(sets, str) else _mapping(sets, None, "data")
    sets = {_safe(name): _data_set(name, spec) for name, spec in sets.items()}
    if override:
        tgt = DataFolder(override).read_manifest()["settings"]["tgt"]
        fitting = (spec for spec in sets.values() if spec.get("tgt", tgt) == tgt)
        mono: list[str] = next((spec["mono"] for spec in fitting if "mono" in spec), [])
        sets = {_safe(override.resolve().name): {"path": override, "mono": mono}}
    labels = any("task" in spec or _is_labelled(spec.get("path")) for spec in sets.values())
    blocks = [_mapping(block, _BLOCK_KEYS, "systems") for block in top.get("systems", [{}])]
    variants = [variant for block in blocks for variant in _variants(top, block, labels)]
    names = [variant.name for variant in variants]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UserError(f"two systems would be called {twice}; move what differs into `grid`")
    if not sets or not variants:
        raise UserError("a study needs `data`, or --data DATA, and at least one recipe")
    if any(v.backtranslated for v in variants) and not all(s.get("mono") for s in sets.values()):
        raise UserError("`backtranslated` needs `mono` in each data set")

    evaluate = _mapping(top.get("evaluate", {}), [f.name for f in fields(Evaluation)], "evaluate")
    if evaluate.setdefault("baseline", names[0]) not in names:
        raise UserError(f"evaluate: baseline must be one of {', '.join(names)}")
    # Now, and not after days of training.
    Evaluation(**evaluate)
    probe = Condition(CLEAN, CLEAN, [], [])
    noisy_conditions(
        probe,
        evaluate.get("noise"),
        lang="en",
        seed=1,
        lexicon={"": []} if evaluate.get("lexicon") else None,
    )
    backtranslate = _mapping(top.get("backtranslate", {}), _BACKTRANSLATE_KEYS, "backtranslate")
    if backtranslate:
        from .backtranslate import Plan  # imports fairseq, which takes seconds

        Plan(**backtranslate)
    reverse = next(_variants(top, {"recipes": ["baseline"], "grid": None}))
    attacks = _mapping(top.get("attack", {}), None, "attack")
    attacks = {_safe(name): _attack(name, spec) for name, spec in attacks.items()}
    return Study(sets, variants, seeds, evaluate, backtranslate, reverse, attacks)


def _is_labelled(path: str | Path | None) -> bool:
    return bool(path and (data := DataFolder(Path(path))).exists() and data.scheme())


def _attack(name: str, spec: Any) -> dict[str, Any]:
    spec = _mapping(spec, _ATTACK_KEYS, f"attack: {name}")
    if isinstance(spec.get("method"), str):
        spec["method"] = [spec["method"]]
    if wordnet := spec.get("wordnet"):
        spec["wordnet"] = DEBIAN_WORDNET if wordnet is True else Path(wordnet)
    Attack(**spec)
    return spec


def _data_set(name: str, spec: Any) -> dict[str, Any]:
    if isinstance(spec, dict) and "task" in spec:
        spec = _mapping(spec, ("train", "valid", "test", *_LABEL_SETTINGS), f"data: {name}")
        if "train" not in spec:
            raise UserError(f"data: {name} lacks train")
        LabelSettings(**{key: value for key, value in spec.items() if key in _LABEL_SETTINGS})
        return spec
    spec = _mapping({"path": spec} if isinstance(spec, str) else spec, _DATA_KEYS, f"data: {name}")
    if "path" in spec:
        return _mapping(spec, ("path", "mono"), f"data: {name}, which has a path")
    needed = ["src", "tgt"] if "corpus" in spec else ["src", "tgt", "train", "valid"]
    if missing := [key for key in needed if key not in spec]:
        raise UserError(f"data: {name} lacks {missing[0]}")
    if spec.get("case") is True:  # YAML reads the bare word as a boolean
        spec["case"] = "true"
    Settings(**{key: value for key, value in spec.items() if key in _SETTINGS})
    if "corpus" in spec:
        known_corpus(spec["corpus"], spec["src"], spec["tgt"])
        return _mapping(
            spec, {*_DATA_KEYS} - {"train", "valid"}, f"data: {name}, which has a corpus"
        )
    return spec


def _variants(
    top: dict[str, Any], block: dict[str, Any], labels: bool = False
) -> Iterator[Variant]:
    def merged(key: str) -> dict[str, Any]:
        layers = () if block.get(key, {}) is None else (top, block)
        return {k: v for x in layers for k, v in _mapping(x.get(key, {}), None, key).items()}

    setting = top | block
    grid = {flag: x if isinstance(x, list) else [x] for flag, x in merged("grid").items()}
    for recipe, *values in product(setting.get("recipes", ["baseline"]), *grid.values()):
        point = dict(zip(grid, values, strict=True))
        flags = flags_of(merged("flags") | point)
        if "seed" in flags:
            raise UserError("give seeds under `seeds`, not as a flag")
        size, with_synthetic = str(setting.get("size", "tiny")), bool(setting.get("backtranslated"))
        parts = ["bt"] * with_synthetic + [Path(str(recipe)).stem]
        parts += [f"{flag}={value}" for flag, value in point.items()]
        given = as_arguments({flag: words for flag, words in flags.items() if words is not None})
        own = resolve_flags(str(recipe), size, given)
        if labels:
            own = resolve_labelling_flags("classify", str(recipe), given)
        if stuck := [flag for flag, words in flags.items() if words is None and flag in own]:
            raise UserError(
                f"{stuck[0]}: false cannot remove a flag here; do that in a recipe file"
            )
        yield Variant(_safe(",".join(parts)), str(recipe), size, given, with_synthetic)


def _safe(name: object) -> str:
    return re.sub(r"[^\w.,=+-]+", "_", str(name)).lstrip(".") or "_"


def _mapping(value: Any, known: Collection[str] | None, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UserError(f"{place}: expected lines of the form `key: value`")
    if known is None:
        return value
    value = {str(key).replace("-", "_"): item for key, item in value.items()}
    for key in (key for key in value if key not in known):
        close = difflib.get_close_matches(key.lower(), known, 1)
        hint = f"did you mean {close[0]}?" if close else f"known keys: {', '.join(sorted(known))}"
        raise UserError(f"unknown key {key!r} in {place}; {hint}")
    return {k: [v] if k in _LISTS and not isinstance(v, list) else v for k, v in value.items()}
