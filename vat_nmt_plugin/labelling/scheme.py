"""What a classifier or tagger reads and answers, and files checked against that."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..corpora.plain import Row
from ..errors import UserError, needs_extra
from ..storage.manifests import LabelSet
from .examples import Columns, Example
from .readers import read_examples

FAIRSEQ_TASKS = {"classify": "sentence_classification", "tag": "token_classification"}
LABEL = "label"  # stands where a translation's folder has its target language
MAX_LABELS = 10_000

_ENTITY_TAG = re.compile(r"O|[BIESLUM]-.+", re.I)
_AS_BIO = str.maketrans("SUELM", "BBIII")


@dataclass(frozen=True)
class Scheme:
    task: str
    labels: Sequence[str]
    texts: int  # 2 for pairs
    text_column: Sequence[str] = ()
    label_column: str | None = None

    @classmethod
    def of(cls, stored: LabelSet) -> "Scheme":
        return cls(
            stored.task, stored.labels, stored.texts, stored.text_column, stored.label_column
        )

    def stored(self) -> LabelSet:
        columns = list(self.text_column), self.label_column
        return LabelSet(self.task, list(self.labels), self.texts, *columns)

    @classmethod
    def learn(cls, task: str, examples: Sequence[Example], columns: Columns) -> "Scheme":
        """Labels that differ only in letter case, or as 1 and 1.0 do, get one spelling."""
        counts = Counter(label for x in examples for label in _split(task, x.label))
        names = {*counts}
        # A few stray tags among entities are mistakes, which `checked` will then name.
        entities = {name for name in names if _ENTITY_TAG.fullmatch(name)}
        if task == "tag" and 2 * len(entities) > len(names):
            counts = Counter({name: count for name, count in counts.items() if name in entities})
            kinds = _commonest_spellings(name[2:] for name in counts.elements() if name[2:])
            names = {"O", *(f"{place}-{kind}" for kind in kinds for place in "BI")}
        else:
            names = _commonest_spellings(counts.elements())
        return cls(
            task, sorted(names), examples[0].text.count("\t") + 1, columns.text, columns.label
        )

    @property
    def is_tagging(self) -> bool:
        return self.task == "tag"

    @cached_property
    def has_entities(self) -> bool:
        return self.is_tagging and all(map(_ENTITY_TAG.fullmatch, self.labels))

    def matches(self, other: "Scheme") -> bool:
        return (self.task, self.texts, *self.labels) == (other.task, other.texts, *other.labels)

    def split(self, label: str) -> list[str]:
        return _split(self.task, label)

    def read(self, path: Path) -> list[Row]:
        """Another file, with the training data's column names or the usual ones."""
        columns = Columns(self.text_column, self.label_column, or_usual=True)
        return self.checked(read_examples(path, self.task, columns), path)

    def checked(self, examples: Iterable[Example], path: Path) -> list[Row]:
        """Texts with their labels as this scheme spells them."""
        known = {_meaning(label): label for label in self.labels}
        rows: list[Row] = []
        for text, label, line in examples:
            if (texts := text.count("\t") + 1) != self.texts:
                raise UserError(f"{path}:{line}: has {texts} texts, but training has {self.texts}")
            labels = []
            for name in self.split(label):
                usual = (
                    name[:1].upper().translate(_AS_BIO) + name[1:] if self.has_entities else name
                )
                if _meaning(usual) not in known:
                    shown = listed(self.labels)
                    raise UserError(f"{path}:{line}: unknown label {name!r}; training has {shown}")
                labels.append(known[_meaning(usual)])
            if labels:
                rows.append((text, self.join(labels)))
        if not rows:
            raise UserError(f"{path}: has no examples")
        return rows

    def join(self, labels: Sequence[str]) -> str:
        """Entities come out as IOB2, where each starts with B-, as conlleval would read them."""
        if self.has_entities:
            with needs_extra("label"):
                from seqscore.encoding import get_encoding
            labels = get_encoding("BIO").repair_labels(labels, "conlleval")
        return " ".join(labels)


def listed(labels: Sequence[str]) -> str:
    return ", ".join(labels[:20]) + ", ..." * (len(labels) > 20)


def _split(task: str, label: str) -> list[str]:
    return label.split() if task == "tag" else [label]


def _commonest_spellings(labels: Iterable[str]) -> set[str]:
    spellings: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        spellings.setdefault(_meaning(label), label)
    return set(spellings.values())


def _meaning(label: str) -> str:
    """A data frame with a gap in it writes the class 1 as 1.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label).casefold()
