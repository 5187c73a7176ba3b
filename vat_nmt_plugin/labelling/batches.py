"""Batches of labelled text, with new noise in every epoch."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from fairseq.data import FairseqDataset
from torch import Tensor

from ..corpora.plain import Row
from ..text.augmentation import NoiseMix
from ..text.noise import noised
from .scheme import Scheme
from .word_pieces import Encoded, WordPieces


def net_input_of(batch: Sequence[Encoded], pad: int) -> dict[str, Tensor]:
    """The arguments of a labeller."""
    ids, segments, is_text, groups = zip(*batch, strict=True)
    lengths = np.array([*map(len, ids)])
    # A multiple of 4, so that a CPU meets few shapes to generate kernels for.
    real = np.arange(max(-(-lengths.max() // 4), 1) * 4) < lengths[:, None]

    def padded(rows: Sequence[Sequence[int]], filler: int) -> np.ndarray:
        values = np.full(real.shape, filler)
        values[real] = np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum())
        return values

    arrays = {
        "src_tokens": padded(ids, pad),
        "segments": padded(segments, 0),
        "members": np.flatnonzero(padded(is_text, 0)),
        "starts": np.cumsum([0, *chain.from_iterable(groups)])[:-1],
    }
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


class LabelledTexts(FairseqDataset):
    can_reuse_epoch_itr_across_epochs = False  # workers would keep their copy's epoch

    def __init__(
        self,
        rows: Sequence[Row],
        scheme: Scheme,
        pieces: WordPieces,
        noise: NoiseMix | None = None,
        seed: int = 1,
    ) -> None:
        self.tagging, self.pieces, self.noise, self.seed = scheme.is_tagging, pieces, noise, seed
        self.epoch = 1
        numbers = {label: number for number, label in enumerate(scheme.labels)}
        self.items: list[tuple[str, list[int]]] = []
        sizes = []
        for text, label in rows:
            targets, words, start = [numbers[x] for x in scheme.split(label)], text.split(" "), 0
            for window in pieces.encode(text, tagging=self.tagging):
                own = slice(start, start := start + len(window.groups))
                self.items.append((" ".join(words[own]) if self.tagging else text, targets[own]))
                sizes.append(len(window.ids))
        self.sizes = np.array(sizes)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    size = num_tokens

    def ordered_indices(self) -> np.ndarray:
        shuffled = np.random.permutation(len(self))  # fairseq seeds this
        return shuffled[np.argsort(self.sizes[shuffled], kind="stable")]

    def collater(self, indices: list[int]) -> dict[str, object]:
        if not indices:
            return {}
        texts, targets = zip(*(self.items[index] for index in indices), strict=True)
        clean = [self.pieces.encode(text, tagging=self.tagging)[0] for text in texts]
        target = torch.tensor([*chain.from_iterable(targets)])
        batch = {"id": torch.tensor(indices), "nsentences": len(indices), "ntokens": len(target)}
        batch |= {"target": target, "net_input": net_input_of(clean, self.pieces.pad)}
        if self.noise:
            drawn = [*map(self._noised, indices, texts, clean)]
            batch["original_source"] = batch["net_input"]
            batch["net_input"] = net_input_of(drawn, self.pieces.pad)
        return batch

    def _noised(self, index: int, text: str, clean: Encoded) -> Encoded:
        assert self.noise
        self.noise.rng.seed((self.seed << 64) + (self.epoch << 40) + index)
        text = noised(text, self.noise, tagging=self.tagging)
        first, *overflow = self.pieces.encode(text, tagging=self.tagging)
        return clean if overflow else first
