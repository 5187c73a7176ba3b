"""`--task noisy_translation`: fairseq's translation task, with new text noise in every epoch."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from fairseq import metrics, utils
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from omegaconf import II

from ..compat.flag_fields import as_flag, flag
from ..errors import refuse, refusing
from ..text.augmentation import TRAINING_NOISE, Augmenter
from ..text.subword_folder import load_subwords
from .noise_flags import LEXICON_HELP, NOISE_HELP, lexicon_for
from .noisy_pairs import NoisyPairs

logger = logging.getLogger(__name__)

_COUNTS = ("noised", "noise_too_long")


@dataclass
class NoisyTranslationConfig(TranslationConfig):
    source_noise: str = flag(TRAINING_NOISE, NOISE_HELP)
    noise_lexicon: str = flag("", LEXICON_HELP)
    subword_sampling: float = flag(0.05, "chance that a source subword is split in two")
    copy_rate: float = flag(0.0, "share of the pairs that teach the model to copy a placeholder")
    join_rate: float = flag(0.0, "share of the batches whose pairs are joined by twos or threes")
    bidirectional: float = flag(
        0.0, "updates on both directions first; below 1: as a share of --max-update"
    )
    # Without help texts these add no flags: they read fairseq's own.
    seed: int = II("common.seed")
    valid_subset: str = II("dataset.valid_subset")
    max_update: int = II("optimization.max_update")
    update_freq: list[int] = II("optimization.update_freq")  # noqa: RUF009
    max_tokens: Optional[int] = II("dataset.max_tokens")  # noqa: UP045


@register_task("noisy_translation", dataclass=NoisyTranslationConfig)
class NoisyTranslationTask(TranslationTask):
    cfg: NoisyTranslationConfig

    def load_dataset(self, split: str, *args: Any, **options: Any) -> None:
        super().load_dataset(split, *args, **options)
        if split == self.cfg.train_subset:
            self.datasets[split] = NoisyPairs(
                self.datasets[split],
                self._augmenter(),
                seed=self.cfg.seed,
                max_tokens=self.cfg.max_tokens,
                positions=min(self.max_positions()),
                join_rate=self.cfg.join_rate,
            )

    def _augmenter(self) -> Augmenter:
        cfg = self.cfg
        for name in ("subword_sampling", "copy_rate", "join_rate"):
            if not 0 <= (value := getattr(cfg, name)) <= 1:
                refuse(f"{as_flag(name)} must be from 0 to 1, not {value}")
        if not cfg.bidirectional >= 0 or (0 < cfg.bidirectional < 1 and not cfg.max_update):
            refuse(f"--bidirectional {cfg.bidirectional}: give updates, or a share of --max-update")
        if cfg.load_alignments or cfg.num_batch_buckets:
            refuse("text noise cannot be combined with --load-alignments or --num-batch-buckets")
        if cfg.train_subset in cfg.valid_subset.split(","):
            refuse("--valid-subset cannot name the training set, which this task noises")
        folder = Path(utils.split_paths(cfg.data)[0]).resolve().parent / "subwords"
        with refusing("--task noisy_translation: "):
            subwords = load_subwords(folder)
            lexicon = lexicon_for(cfg.source_noise, cfg.noise_lexicon)
            subwords.src, subwords.tgt = cfg.source_lang, cfg.target_lang
            augmenter = Augmenter(
                subwords, cfg.source_noise, cfg.subword_sampling, cfg.copy_rate, lexicon
            )
        if self.src_dict != self.tgt_dict or {*subwords.vocabulary()} - {*self.src_dict.symbols}:
            refuse(f"{folder}: does not match the dictionaries; give the bin/ of `vat-nmt prepare`")
        return augmenter

    def get_batch_iterator(self, dataset: Any, *args: Any, **options: Any) -> Any:
        iterator = super().get_batch_iterator(dataset, *args, **options)
        if isinstance(dataset, NoisyPairs) and self.cfg.bidirectional:
            # Counted by the first epoch's batches, so that a resumed run switches alike.
            if dataset.two_way_epochs is None:
                first = super().get_batch_iterator(dataset, *args, **options | {"epoch": 1})
                dataset.two_way_epochs = self._two_way_epochs(len(first))
            dataset.set_epoch(iterator.epoch)
        return iterator

    def _two_way_epochs(self, batches: int) -> int:
        wanted, most = self.cfg.bidirectional, self.cfg.max_update
        per_epoch = batches / self.cfg.update_freq[0]
        epochs = round((wanted * most if wanted < 1 else wanted) / per_epoch)
        if 0 < most <= epochs * per_epoch:
            refuse(
                f"--bidirectional lasts whole epochs of {per_epoch:.0f} updates, which leaves "
                f"nothing of --max-update {most} for the one direction"
            )
        logger.info("training both directions for %d epochs of %d updates", epochs, per_epoch)
        return epochs

    def train_step(self, sample: dict[str, Any], *args: Any, **options: Any) -> Any:
        loss, sample_size, log = super().train_step(sample, *args, **options)
        return loss, sample_size, log | sample["noise_counts"]

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        sentences = sum(log.get("nsentences", 0) for log in logging_outputs)
        for name in (name for name in _COUNTS if any(name in log for log in logging_outputs)):
            share = sum(log.get(name, 0) for log in logging_outputs) / sentences
            metrics.log_scalar(name, share, sentences, round=3)
