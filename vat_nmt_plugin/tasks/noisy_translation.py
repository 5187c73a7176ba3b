"""`--task noisy_translation`: fairseq's translation task, with new text noise in every epoch."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Optional

import numpy as np
from fairseq import metrics, utils
from fairseq.criterions import FairseqCriterion
from fairseq.data import FairseqDataset
from fairseq.data.iterators import EpochBatchIterator
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from omegaconf import II
from torch import Tensor

from ..compat.flag_fields import as_flag, flag
from ..errors import refuse, refusing
from ..text.augmentation import TRAINING_NOISE, Augmenter
from ..text.subword_folder import load_subwords
from .noise_flags import LEXICON_HELP, NOISE_HELP, lexicon_for
from .noisy_pairs import NoisyPairs

logger = logging.getLogger(__name__)

_COUNTS = ("noised", "noise_too_long")
_SWITCH = "two_way_updates"
_ENDLESS = 10**12

Batches = list[Sequence[int]]
Log = Mapping[str, float]


@dataclass
class NoisyTranslationConfig(TranslationConfig):
    source_noise: str = flag(TRAINING_NOISE, NOISE_HELP)
    noise_lexicon: str = flag("", LEXICON_HELP)
    subword_sampling: float = flag(0.05, "chance that a source subword is split in two")
    copy_rate: float = flag(0.0, "share of the pairs that teach the model to copy a placeholder")
    join_rate: float = flag(0.0, "share of the batches whose pairs are joined by twos or threes")
    bidirectional: float = flag(
        0.0, "updates on both directions first; below 1: as a share of the run"
    )
    # Without help texts these add no flags: they read fairseq's own.
    seed: int = II("common.seed")
    valid_subset: str = II("dataset.valid_subset")
    max_update: int = II("optimization.max_update")
    max_epoch: int = II("optimization.max_epoch")
    stop_time_hours: float = II("optimization.stop_time_hours")
    update_freq: list[int] = II("optimization.update_freq")  # noqa: RUF009
    max_tokens: Optional[int] = II("dataset.max_tokens")  # noqa: UP045


@register_task("noisy_translation", dataclass=NoisyTranslationConfig)
class NoisyTranslationTask(TranslationTask):
    cfg: NoisyTranslationConfig

    @cached_property
    def progress(self) -> dict[str, int]:
        """Kept in checkpoints, so that a resumed or extended run switches where it would have."""
        return {}

    def load_dataset(self, split: str, *args: object, **options: object) -> None:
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
        has_length = cfg.max_update or cfg.max_epoch or cfg.stop_time_hours
        if not cfg.bidirectional >= 0 or (0 < cfg.bidirectional < 1 and not has_length):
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

    def get_batch_iterator(
        self, dataset: FairseqDataset, *args: object, **options: object
    ) -> EpochBatchIterator:
        iterator = super().get_batch_iterator(dataset, *args, **options)
        if isinstance(dataset, NoisyPairs) and self.cfg.bidirectional:
            # The order of an epoch's batches is settled only when it begins.
            iterator.ordered_batches = partial(self._marked, dataset, iterator.ordered_batches)
        return iterator

    def _marked(
        self, dataset: NoisyPairs, ordered: Callable[..., Batches], epoch: int, *args: object
    ) -> Batches:
        """This rank's batches, with the pairs of those that come before the switch marked."""
        batches, frequencies = ordered(epoch, *args), self.cfg.update_freq
        per_update = [frequencies[min(done, len(frequencies) - 1)] for done in range(epoch)]
        per_epoch = [math.ceil(len(batches) / count) for count in per_update]
        if _SWITCH not in self.progress:
            self.progress[_SWITCH] = self._two_way_updates(per_epoch[-1])
        left = max(0, self.progress[_SWITCH] - sum(per_epoch[:-1]))
        dataset.two_way[:] = False
        for batch in batches[: left * per_update[-1]]:
            dataset.two_way[np.asarray(batch, int)] = True
        return batches

    def _two_way_updates(self, per_epoch: int) -> int:
        cfg = self.cfg
        most = min(cfg.max_update or _ENDLESS, cfg.max_epoch * per_epoch or _ENDLESS)
        updates = int(cfg.bidirectional * most if cfg.bidirectional < 1 else cfg.bidirectional)
        if updates >= most:
            refuse(
                f"--bidirectional {updates} leaves nothing of the run's {most} updates for the one "
                "direction"
            )
        logger.info("training both directions for up to %d updates", updates)
        return updates

    def is_in_first_phase(self, update: int, hours: float) -> bool:
        """Whether this update trains both directions. A share of the time may end that early."""
        cfg, switch = self.cfg, self.progress.get(_SWITCH, 0)
        if update <= switch and 0 < min(cfg.bidirectional, 1) * cfg.stop_time_hours <= hours:
            self.progress[_SWITCH] = switch = update - 1
            self.datasets[cfg.train_subset].is_out_of_time.fill_(True)
        return update <= switch

    def train_step(
        self, sample: Mapping[str, Log], *args: object, **options: object
    ) -> tuple[Tensor, int, Log]:
        loss, sample_size, log = super().train_step(sample, *args, **options)
        # A rank without a batch of its own runs a dummy, which may be a validation batch.
        counts = sample.get("noise_counts", dict.fromkeys(_COUNTS, 0))
        return loss, sample_size, {**log, **counts}

    def reduce_metrics(self, logging_outputs: list[Log], criterion: FairseqCriterion) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        sentences = sum(log.get("nsentences", 0) for log in logging_outputs)
        for name in _COUNTS:
            if counts := [log[name] for log in logging_outputs if name in log]:
                metrics.log_scalar(name, sum(counts) / sentences, sentences, round=3)
