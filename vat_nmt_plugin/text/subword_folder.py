"""A subword model's folder: learning one, loading it and copying it."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path

from ..errors import UserError
from .batching import batched
from .preprocessing import Preprocessing
from .subwords import LearntSubwords

SETTINGS = "subwords.json"
_BATCH_LINES = 25_000
_STEPS = ("normalize", "moses", "case", "language_rules")

Sample = Callable[[str], Iterable[str]]  # the lines of one language; may be called again


def learn_subwords(
    sample: Sample,
    folder: Path,
    *,
    kind: str,
    size: int,
    src: str,
    tgt: str,
    normalize: bool = False,
    moses: bool = False,
    case: str = "keep",
    map_batches: Callable[..., Iterable[Counter[str]]] = map,
) -> LearntSubwords:
    """`map_batches` may spread the counting of words over processes."""
    moses = moses or case == "true"  # the truecaser reads Moses tokens
    steps = Preprocessing(folder, normalize, moses, case=case, language_rules=True)
    folder.mkdir(parents=True, exist_ok=True)
    _write_settings(kind, src, tgt, steps)
    model = _model(kind, src, tgt, steps)

    words = {}
    for lang in (src, tgt):
        if case == "true":
            steps.learn_case(sample(lang), lang)
        units: Counter[str] = Counter()
        for counts in map_batches(
            partial(_count, model, lang), batched(sample(lang), _BATCH_LINES)
        ):
            units.update(counts)
        words[lang] = _unmarked(model, units, lang)
    model.learn(words, size)
    return model


def load_subwords(folder: Path) -> LearntSubwords:
    if not (folder / SETTINGS).is_file():
        raise UserError(f"{folder}: not a subword folder, it has no {SETTINGS}")
    steps = json.loads((folder / SETTINGS).read_bytes())
    kind, src, tgt = steps.pop("kind"), steps.pop("src"), steps.pop("tgt")
    if kind == "subword-nmt" and not steps:  # format version 1 always tokenised like this
        steps = {"moses": True, "escape": False, "split_last_stop": False}
    return _model(kind, src, tgt, Preprocessing(folder, **steps))


def copy_subwords(source: Path, folder: Path, *, reverse: bool = False) -> LearntSubwords:
    shutil.copytree(source, folder)
    if reverse:
        settings = json.loads((folder / SETTINGS).read_bytes())
        settings["src"], settings["tgt"] = settings["tgt"], settings["src"]
        (folder / SETTINGS).write_text(json.dumps(settings, indent=2) + "\n")
    return load_subwords(folder)


def _write_settings(kind: str, src: str, tgt: str, steps: Preprocessing) -> None:
    settings = {"kind": kind, "src": src, "tgt": tgt}
    settings |= {name: getattr(steps, name) for name in _STEPS}
    (steps.folder / SETTINGS).write_text(json.dumps(settings, indent=2) + "\n")


def _model(kind: str, src: str, tgt: str, steps: Preprocessing) -> LearntSubwords:
    """Imported on demand: a model needs only one of the two libraries."""
    if kind == "sentencepiece":
        from .sentencepiece_model import SentencePieces

        return SentencePieces(src, tgt, steps)
    from .moses_bpe import MosesBpe

    return MosesBpe(src, tgt, steps)


def _count(model: LearntSubwords, lang: str, lines: list[str]) -> Counter[str]:
    return Counter(chain.from_iterable(model.units(line, lang) for line in lines))


def _unmarked(model: LearntSubwords, units: Counter[str], lang: str) -> Counter[str]:
    if not model.marks_case:
        return units
    counts: Counter[str] = Counter()
    for unit, count in units.items():
        for _, text in model.stretches(unit, lang):
            for part in model.plain_units(text):
                counts[part] += count
    return counts
