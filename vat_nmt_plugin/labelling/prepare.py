"""From labelled files to a folder that fairseq can train a classifier or tagger on."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..choices import LABEL_TASKS
from ..corpora.plain import Row, write_lines
from ..corpora.settings import numbered_tests, require_language
from ..errors import UserError, require_choice, require_count
from ..storage.data_folder import DataFolder
from ..storage.files import atomic, scratch_beside, sha256, write_text
from ..storage.manifests import DataManifest, DataSettings
from ..storage.records import parse_record
from ..text.unicode_form import canonical, folded
from .examples import Columns
from .readers import read_examples
from .scheme import LABEL, MAX_LABELS, Scheme
from .word_pieces import TOKENIZER, WordPieces

_HELD_OUT = 10  # without a development set, one text in this many


def labelling_settings(options: Mapping[str, object]) -> DataSettings:
    case = "keep" if options.get("task") == "tag" else "lower"  # a strong cue for tags
    given = {"src": "en", "tgt": LABEL, "vocab_size": 8000, "case": case, **options}
    settings = parse_record(given, DataSettings, "prepare")
    require_choice("task", settings.task, LABEL_TASKS)
    require_language(settings.src)
    if settings.src == LABEL:
        raise UserError(f"--src is the language of the text, not {LABEL!r}")
    require_count("vocab_size", settings.vocab_size)
    require_choice("case", settings.case, ("keep", "lower"))
    return settings


def prepare_labelled(
    *,
    train: Sequence[str | Path],
    valid: str | Path | None = None,
    tests: Sequence[str | Path] = (),
    out: Path,
    **options: object,
) -> DataFolder:
    """Write `out` whole or not at all. A repeated call changes nothing."""
    settings, data = labelling_settings(options), DataFolder(out)
    files = {"train": [*map(Path, train)], "valid": [Path(valid)] if valid else []}
    files |= numbered_tests([*map(Path, tests)])
    hashes = {split: [*map(sha256, paths)] for split, paths in files.items()}
    with scratch_beside(out):
        if data.is_finished():
            if not data.manifest.is_made_from(settings, hashes):
                raise data.made_otherwise()
            return data
        with atomic(out) as draft:
            manifest = _build(DataFolder(draft), files, settings)
            manifest.input_sha256 = hashes
            manifest.inputs = {split: " + ".join(map(str, paths)) for split, paths in files.items()}
            DataFolder(draft).write_manifest(manifest)
    return data


def _build(data: DataFolder, files: dict[str, list[Path]], settings: DataSettings) -> DataManifest:
    scheme, splits = _read(files, settings)
    name, train = files["train"][0], splits["train"]
    if not splits["valid"]:
        # By the text, so that its copies stay on one side.
        splits["valid"] = [row for row in train if _is_held_out(row[0])]
        train = [row for row in train if not _is_held_out(row[0])]
        if not splits["valid"]:
            raise UserError(f"{name}: has too few examples to hold some out; give --valid")
    held_out = {
        _key(text) for split, rows in splits.items() if split != "train" for text, _ in rows
    }
    with_text = [row for row in train if row[0].strip()]
    unseen = [row for row in with_text if _key(row[0]) not in held_out]
    splits["train"] = unseen if settings.clean else with_text
    if not splits["train"]:
        raise UserError(f"{name}: every text is empty, or in the development or test sets")

    (data.path / "text").mkdir(parents=True)
    for split, rows in splits.items():
        for side, lines in zip((settings.src, LABEL), zip(*rows, strict=True), strict=True):
            write_lines(data.text(split, side), lines)
    lowercase = settings.case == "lower"
    texts = (text for text, _ in splits["train"])
    pieces = WordPieces.learn(texts, settings.vocab_size, lowercase=lowercase)
    write_text(data.subwords / TOKENIZER, pieces.to_json())
    dropped = {
        "empty": len(train) - len(with_text),
        "overlap": len(with_text) - len(splits["train"]),
    }
    return DataManifest(
        settings=settings,
        input_sha256={},
        scheme=scheme.stored(),
        pairs={split: len(rows) for split, rows in splits.items()},
        dropped=dropped,
        vocabulary=len(pieces),
    )


def _read(
    files: dict[str, list[Path]], settings: DataSettings
) -> tuple[Scheme, dict[str, list[Row]]]:
    columns = Columns(settings.text_column, settings.label_column)
    paths = dict.fromkeys(path for paths in files.values() for path in paths)
    examples = {path: list(read_examples(path, settings.task, columns)) for path in paths}
    name, training = files["train"][0], [x for path in files["train"] for x in examples[path]]
    if not training:
        raise UserError(f"{name}: has no examples")
    scheme = Scheme.learn(settings.task, training, columns)
    if not 2 <= (count := len(scheme.labels)) <= MAX_LABELS:
        raise UserError(
            f"{name}: needs 2 to {MAX_LABELS:,} different labels, and has {count:,}; "
            "check --label-column"
        )
    return scheme, {
        split: [row for path in paths for row in scheme.checked(examples[path], path)]
        for split, paths in files.items()
    }


def _key(text: str) -> str:
    return folded(canonical(text))


def _is_held_out(text: str) -> bool:
    return int(hashlib.sha256(text.encode()).hexdigest(), 16) % _HELD_OUT == 0
