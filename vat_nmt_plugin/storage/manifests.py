"""What the manifests of prepared data and of runs hold."""

from msgspec import field

from ..choices import BACKTRANSLATION_METHODS, BEAM, SEED, SIZE
from ..errors import require_choice, require_count
from .records import Record

FORMAT_VERSION = 4
TRANSLATE = "translate"

Flags = dict[str, list[str]]  # of fairseq-train: each name, without its dashes, and its values
Counts = dict[str, int]


class DataSettings(Record, omit_defaults=True):
    """A key that is absent means these values, so they never change."""

    src: str
    tgt: str
    vocab_size: int
    task: str = TRANSLATE
    subwords: str = "sentencepiece"
    normalize: bool = False
    moses: bool = False
    case: str = "keep"
    clean: bool = True
    max_length: int = 250  # longer pairs are mostly misaligned, and attention's memory is square
    max_ratio: float = 3.0
    columns: list[str] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    seed: int = 1
    drop_misaligned: bool = False
    text_column: list[str] = field(default_factory=list)
    label_column: str | None = None

    @property
    def text_languages(self) -> tuple[str, ...]:
        """The sides that hold text, and not labels."""
        return (self.src, self.tgt) if self.task == TRANSLATE else (self.src,)


class DataIdentity(Record):
    """Equal for two folders only if they hold the same data."""

    settings: DataSettings
    input_sha256: dict[str, list[str]]
    bin_sha256: str = ""


class LabelSet(Record):
    task: str
    labels: list[str]
    texts: int  # 2 for pairs
    text_column: list[str]
    label_column: str | None


class Backtranslation(Record):
    """How synthetic sources are made."""

    method: str = "beam"
    beam: int = BEAM
    topk: int = 10
    ratio: float | None = None  # synthetic pairs for each real one; None: all the text
    upsample: int = 1
    tag: bool = True
    seed: int = SEED
    shard_lines: int = 10_000
    reverse_flags: list[str] = field(default_factory=list)
    reverse_size: str = SIZE
    reverse_recipe: str = "baseline"
    # What it was applied to.
    data: DataIdentity | None = None
    mono_sha256: list[str] = field(default_factory=list)
    model: str | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, BACKTRANSLATION_METHODS)
        for name in ("beam", "topk", "upsample", "shard_lines"):
            require_count(name, getattr(self, name))


class Synthetic(Record):
    round: int
    real_pairs: int
    pairs: int
    ratio: float
    dropped: Counts
    monolingual: Counts


class DataManifest(Record, kw_only=True):
    format_version: int = FORMAT_VERSION
    settings: DataSettings
    input_sha256: dict[str, list[str]]
    inputs: dict[str, str] = field(default_factory=dict)
    pairs: Counts
    dropped: Counts = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)  # stretches that were kept, but look misaligned
    vocabulary: int = 0
    bin_sha256: str = ""
    scheme: LabelSet | None = None
    synthetic: Synthetic | None = None
    backtranslation: Backtranslation | None = None

    def identity(self) -> DataIdentity:
        return DataIdentity(self.settings, self.input_sha256, self.bin_sha256)

    def is_made_from(self, settings: DataSettings, input_sha256: dict[str, list[str]]) -> bool:
        return (self.settings, self.input_sha256) == (settings, input_sha256)


class Selection(Record, kw_only=True):
    """Which candidate became the run's model, and each one's development scores."""

    chosen: str
    chosen_on: str = "clean"
    updates: int
    metric: str
    scores: dict[str, float]
    noisy_scores: dict[str, float] = field(default_factory=dict)


class RunManifest(Record, kw_only=True):
    format_version: int = FORMAT_VERSION
    src: str
    tgt: str
    recipe: str
    size: str
    flags: Flags
    pinned_flags: Flags  # shares of the run's length, as the counts that they were at its start
    shares_batches: bool = False  # whether several ranks divide the batch, or each takes one
    scheme: LabelSet | None = None
    data: DataIdentity
    training_sha256: str = ""
    vocabulary_sha256: str = ""
    run_vocabulary_sha256: str = ""  # where a pretrained encoder has brought its own
    trained: bool = False
    selection: Selection | None = None


class WorkManifest(Record, kw_only=True):
    format_version: int = FORMAT_VERSION
    request: Backtranslation
    monolingual: Counts | None = None
    model: str | None = None  # the fingerprint of the one that translated the finished shards
