"""`--task sentence_classification` and `token_classification`, on a folder made by `prepare`."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Optional

from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask, register_task
from omegaconf import II

from ..compat.flag_fields import flag
from ..errors import refuse, refusing
from ..storage.data_folder import DataFolder
from ..tasks.noise_flags import LEXICON_HELP, NOISE_HELP, noise_mix
from ..text.noise import MOVE_WORDS
from .batches import LabelledTexts
from .pretrained import DEFAULT_ENCODER, OWN_ENCODERS, pretrained_pieces
from .scheme import FAIRSEQ_TASKS, Scheme
from .word_pieces import WordPieces


@dataclass
class LabellingConfig(FairseqDataclass):
    data: Optional[str] = flag(None, "a folder made by `vat-nmt prepare --task`")  # noqa: UP045
    encoder: str = flag(DEFAULT_ENCODER, "bow, cnn, lstm, or a Hugging Face name or folder")
    source_noise: str = flag("none", NOISE_HELP)
    noise_lexicon: str = flag("", LEXICON_HELP)
    # Without help texts these add no flags: they read fairseq's own.
    seed: int = II("common.seed")
    train_subset: str = II("dataset.train_subset")


@register_task(FAIRSEQ_TASKS["classify"], dataclass=LabellingConfig)
class SentenceClassification(FairseqTask):
    KIND = "classify"
    source_dictionary = target_dictionary = None

    def __init__(self, cfg: LabellingConfig) -> None:
        super().__init__(cfg)
        self.folder = DataFolder(Path(cfg.data or ""))
        with refusing():
            manifest = self.folder.manifest
            if not manifest.scheme or manifest.scheme.task != self.KIND:
                refuse(f"{self.folder.path}: was not made by `vat-nmt prepare --task {self.KIND}`")
            self.scheme, self.lang = Scheme.of(manifest.scheme), manifest.settings.src
            if cfg.encoder in OWN_ENCODERS:
                self.pieces = WordPieces.load(self.folder.subwords)
            else:
                self.pieces = pretrained_pieces(cfg.encoder)

    def symbols(self) -> list[str]:
        """All that gives the rows of the embeddings their meaning."""
        numbers = self.pieces.tokenizer.get_vocab()
        return sorted(numbers, key=numbers.__getitem__)

    def load_dataset(self, split: str, *_args: object, **_options: object) -> None:
        cfg, noise = self.cfg, None
        with refusing():
            rows = list(self.folder.rows(split))
            if split == cfg.train_subset:
                noise = noise_mix(cfg.source_noise, cfg.noise_lexicon, self.lang, Random())
        kinds = [kind.kind for kind, _ in noise.shares] if noise and self.scheme.is_tagging else []
        if moving := [kind for kind in kinds if kind in MOVE_WORDS]:
            refuse(f"--source-noise {moving[0]}: adds, drops or moves words, so tags would not fit")
        self.datasets[split] = LabelledTexts(rows, self.scheme, self.pieces, noise, cfg.seed)


@register_task(FAIRSEQ_TASKS["tag"], dataclass=LabellingConfig)
class TokenClassification(SentenceClassification):
    KIND = "tag"
