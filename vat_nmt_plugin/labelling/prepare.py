"""From labelled files to a folder that fairseq can train a classifier or tagger on."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..corpora.plain import Row, write_lines
from ..errors import UserError, require_choice, require_count
from ..pipeline.prepare import numbered_tests, require_language
from ..storage.data_folder import DataFolder
from ..storage.files import atomic, scratch_beside, sha256, write_text
from .examples import Columns
from .readers import read_examples
from .scheme import LABEL, MAX_LABELS, TASKS, Scheme
from .word_pieces import TOKENIZER, WordPieces

_HELD_OUT = 10  # without a development set, one text in this many


@dataclass(frozen=True)
class LabelSettings:
    task: str
    src: str = "en"
    vocab_size: int = 8000
    case: str | None = None  # None: kept for tagging, where it is a strong cue, and else lower
    clean: bool = True
    text_column: Sequence[str] = ()
    label_column: str | None = None

    def __post_init__(self) -> None:
        require_choice("task", self.task, TASKS)
        require_language(self.src)
        if self.src == LABEL:
            raise UserError(f"--src is the language of the text, not {LABEL!r}")
        require_count("vocab_size", self.vocab_size)
        require_choice("case", self.case or "keep", ("keep", "lower"))

    def columns(self) -> Columns:
        label = None if self.label_column is None else str(self.label_column)
        return Columns([*map(str, self.text_column)], label)

    def recorded(self) -> dict[str, Any]:
        case = self.case or ("keep" if self.task == "tag" else "lower")
        return asdict(self) | {"tgt": LABEL, "case": case, "text_column": self.columns().text}


def prepare_labelled(
    *,
    train: Sequence[str | Path],
    valid: str | Path | None = None,
    tests: Sequence[str | Path] = (),
    out: Path,
    **options: Any,
) -> dict[str, Any]:
    """Write `out` whole or not at all, and return its manifest. A repeated call changes nothing."""
    settings, data = LabelSettings(**options), DataFolder(out)
    files = {"train": [*map(Path, train)], "valid": [Path(valid)] if valid else []}
    files |= numbered_tests([*map(Path, tests)])
    hashes = {split: [*map(sha256, paths)] for split, paths in files.items()}
    identity = {"settings": settings.recorded(), "input_sha256": hashes}
    with scratch_beside(out):
        if not data.is_made_from(identity):
            with atomic(out) as draft:
                counts = _build(DataFolder(draft), files, settings)
                names = {split: " + ".join(map(str, paths)) for split, paths in files.items()}
                DataFolder(draft).write_manifest({**identity, "inputs": names, **counts})
    return data.read_manifest()


def _build(
    data: DataFolder, files: dict[str, list[Path]], settings: LabelSettings
) -> dict[str, Any]:
    scheme, splits = _read(files, settings)
    name, train = files["train"][0], splits["train"]
    if not splits["valid"]:
        # By the text, so that its copies stay on one side.
        splits["valid"] = [row for row in train if _is_held_out(row[0])]
        train = [row for row in train if not _is_held_out(row[0])]
        if not splits["valid"]:
            raise UserError(f"{name}: has too few examples to hold some out; give --valid")
    held_out = {text for split, rows in splits.items() if split != "train" for text, _ in rows}
    with_text = [row for row in train if row[0].strip()]
    splits["train"] = [row for row in with_text if not (settings.clean and row[0] in held_out)]
    if not splits["train"]:
        raise UserError(f"{name}: every text is empty, or in the development or test sets")

    (data.path / "text").mkdir(parents=True)
    for split, rows in splits.items():
        for side, lines in zip((settings.src, LABEL), zip(*rows, strict=True), strict=True):
            write_lines(data.text(split, side), lines)
    lowercase = settings.recorded()["case"] == "lower"
    texts = (text for text, _ in splits["train"])
    pieces = WordPieces.learn(texts, settings.vocab_size, lowercase=lowercase)
    write_text(data.subwords / TOKENIZER, pieces.to_json())
    dropped = {
        "empty": len(train) - len(with_text),
        "overlap": len(with_text) - len(splits["train"]),
    }
    return {
        "scheme": asdict(scheme),
        "pairs": {split: len(rows) for split, rows in splits.items()},
        "dropped": dropped,
        "vocabulary": len(pieces),
    }


def _read(
    files: dict[str, list[Path]], settings: LabelSettings
) -> tuple[Scheme, dict[str, list[Row]]]:
    columns = settings.columns()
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


def _is_held_out(text: str) -> bool:
    return int(hashlib.sha256(text.encode()).hexdigest(), 16) % _HELD_OUT == 0
