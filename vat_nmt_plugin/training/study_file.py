"""What a study's YAML file may hold, and how its shorthands are written out."""

from collections.abc import Collection

from msgspec import field

from ..choices import MAX_DROPPED
from ..errors import UserError
from ..storage.configs import hint
from ..storage.manifests import DataSettings
from ..storage.records import Record

_LISTS = (
    *("recipes", "seeds", "systems", "train", "test", "mono", "domain", "natural", "noise"),
    *("text_column", "columns", "weights"),
)
SETTING_KEYS = [key for key in DataSettings.__struct_fields__ if key != "drop_misaligned"]

Keys = dict[str, object]


class Block(Record, kw_only=True):
    """Systems to train. What a block leaves out, it takes from the top of the file."""

    recipes: list[str] | None = None
    size: str | None = None
    backtranslated: bool | None = None
    flags: Keys | None = field(default_factory=dict)  # None: not those of the top either
    grid: Keys | None = field(default_factory=dict)


class StudyFile(Block, kw_only=True):
    data: str | Keys = field(default_factory=dict)
    systems: list[Keys] = field(default_factory=lambda: [{}])
    seeds: list[object] = field(default_factory=lambda: [1])
    evaluate: Keys = field(default_factory=dict)
    attack: Keys = field(default_factory=dict)
    backtranslate: Keys = field(default_factory=dict)


class DataSet(Record, kw_only=True):
    path: str | None = None  # of prepared data
    corpus: str | None = None
    train: list[str] = field(default_factory=list)
    valid: str | None = None
    test: list[str] = field(default_factory=list)
    mono: list[str] = field(default_factory=list)
    misaligned: str | None = None
    max_dropped: float = MAX_DROPPED
    settings: Keys = field(default_factory=dict)  # in the file they stand beside the others


def keys_of(value: object, known: Collection[str], place: str) -> Keys:
    """A key may have - for _, and a single value may stand for a list."""
    if not isinstance(value, dict):
        raise UserError(f"{place}: expected lines of the form `key: value`")
    keys: Keys = {}
    for written, item in value.items():
        key = written.replace("-", "_")
        if key not in known:
            raise UserError(f"unknown key {key!r} in {place}; {hint(key, known)}")
        keys[key] = [item] if key in _LISTS and not isinstance(item, list) else item
    return keys
