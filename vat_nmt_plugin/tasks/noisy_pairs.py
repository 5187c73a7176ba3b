"""A fairseq dataset whose pairs are augmented anew in every epoch."""

from random import Random

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset, FairseqDataset, LanguagePairDataset
from fairseq.data.data_utils import collate_tokens
from torch import Tensor

from ..text.augmentation import Augmenter, Pair

# Batches are formed before the noise is drawn, as if each pair were this much longer.
_GROWTH, _SPARE = 1.25, 2
_JOINED = (2, 2, 3)  # how many pairs become one


class NoisyPairs(BaseWrapperDataset):
    """Noise is drawn while a batch is put together, so that data loader workers can do it."""

    # Workers keep a copy of the dataset, and would keep its epoch with it.
    can_reuse_epoch_itr_across_epochs = False
    batch_by_size = FairseqDataset.batch_by_size  # the wrapper's would use the clean lengths

    def __init__(
        self,
        pairs: LanguagePairDataset,
        augmenter: Augmenter,
        *,
        seed: int,
        max_tokens: int | None,
        positions: int,
        join_rate: float = 0.0,
    ) -> None:
        super().__init__(pairs)
        self.augmenter, self.seed, self.join_rate = augmenter, seed, join_rate
        self.max_tokens, self.positions = max_tokens, positions
        self.epoch = 1
        # Which pairs may be turned round in this epoch. The task marks them, batch by batch.
        self.two_way = np.zeros(len(pairs), bool)
        self.is_out_of_time = torch.zeros((), dtype=torch.bool).share_memory_()  # with the workers

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        clean = self.dataset.num_tokens_vec(indices)
        grown = (_GROWTH * clean).astype(np.int64) + _SPARE
        return np.maximum(clean, np.minimum(grown, self.max_tokens or grown))

    def num_tokens(self, index: int) -> int:
        return int(self.num_tokens_vec(np.array([index]))[0])

    def collater(self, samples: list[dict[str, Tensor]]) -> dict[str, object]:
        if not samples:
            return {}
        pairs = self.dataset
        rows = {
            int(sample["id"]): Pair(self._pieces(sample["source"]), self._pieces(sample["target"]))
            for sample in samples
        }
        rows = self._perhaps_joined(rows)
        drawn = {
            index: self.augmenter(
                *pair,
                seed=self._seed_for(index),
                room=self._room(len(rows)),
                both_ways=bool(self.two_way[index]) and not self.is_out_of_time,
            )
            for index, pair in rows.items()
        }
        batch = pairs.collater(
            [
                {"id": index, "source": self._ids(pair.source), "target": self._ids(pair.target)}
                for index, pair in drawn.items()
            ]
        )
        batch["original_source"] = collate_tokens(
            [self._ids(drawn[index].original) for index in batch["id"].tolist()],
            pairs.src_dict.pad(),
            left_pad=pairs.left_pad_source,
        )
        batch["noise_counts"] = {
            "noised": sum(pair.source != pair.original for pair in drawn.values()),
            "noise_too_long": sum(pair.too_long for pair in drawn.values()),
        }
        return batch

    def _seed_for(self, index: int) -> int:
        return (self.seed << 64) + (self.epoch << 40) + index

    def _room(self, rows: int) -> int:
        """The most pieces in a row, if the batch is to stay within its limits."""
        multiple = self.dataset.pad_to_multiple
        slots = min(self.positions, (self.max_tokens or np.inf) / rows)
        return int(slots // multiple * multiple) - 1  # the end symbol takes one

    def _perhaps_joined(self, rows: dict[int, Pair]) -> dict[int, Pair]:
        """A whole batch is joined or none of it, so that its rows need no more padding."""
        rng = Random(f"join {self._seed_for(min(rows))}")
        if rng.random() >= self.join_rate:
            return rows
        order, size = rng.sample(sorted(rows), len(rows)), rng.choice(_JOINED)
        joined = {}
        for tagged in (False, True):  # synthetic and real sources stay apart
            alike = [index for index in order if rows[index].is_synthetic == tagged]
            for start in range(0, len(alike), size):
                group = alike[start : start + size]
                joined[group[0]] = self.augmenter.joined([rows[index] for index in group])
        longest = max(len(side) for pair in joined.values() for side in pair)
        return joined if longest <= self._room(len(joined)) else rows

    def _pieces(self, ids: Tensor) -> list[str]:
        return [*map(self.dataset.src_dict.symbols.__getitem__, ids.tolist()[:-1])]

    def _ids(self, pieces: list[str]) -> Tensor:
        dictionary = self.dataset.src_dict
        ids = [*map(dictionary.indices.__getitem__, pieces), dictionary.eos()]
        return torch.from_numpy(np.array(ids, np.int64))
