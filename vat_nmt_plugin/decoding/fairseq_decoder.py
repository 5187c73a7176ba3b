"""Pieces in, pieces out, by fairseq's own search. It runs every supported model."""

from collections.abc import Iterator, Sequence

import torch
from fairseq.data import Dictionary
from fairseq.data.data_utils import collate_tokens
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.search import Sampling
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from ..errors import UserError
from ..runtime.machine import reuse_freed_memory
from .search import Beam, Limit, Pieces, Search

_SCORED_PIECES = 2_500  # at a time; each needs a row as long as the vocabulary


class FairseqDecoder:
    batch_pieces = 10_000

    def __init__(
        self, model: FairseqEncoderDecoderModel, search: Search, device: str = "cpu"
    ) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise UserError("--device cuda: PyTorch finds no GPU")
        reuse_freed_memory()
        self.device, self.settings = device, search
        self.model = model.to(device)
        self.model.eval()
        self.sources, self.targets = self.model.encoder.dictionary, self.model.decoder.dictionary
        self.positions = min(self.model.max_positions())

    def decode(
        self, batches: Sequence[Sequence[Pieces]], limit: Limit, prefix: Pieces
    ) -> Iterator[list[Beam]]:
        if self.settings.sample_from is not None:
            torch.manual_seed(self.settings.seed)
        for batch in batches:
            most = limit(len(batch[0]))
            beams = self.generate(self.net_input(batch), most, prefix)
            yield [self._beam(results, most) for results in beams]

    def _beam(self, results: list[dict[str, Tensor]], most: int) -> Beam:
        outputs = [self.pieces(result["tokens"]) for result in results]
        scores = [float(result["score"]) for result in results]
        return Beam(outputs, scores, max(map(len, outputs)) >= most)

    @torch.inference_mode()
    def log_probabilities(self, pairs: Sequence[tuple[Pieces, Pieces]]) -> list[Sequence[float]]:
        found: list[Sequence[float]] = []
        size = max(_SCORED_PIECES // max(len(side) + 1 for pair in pairs for side in pair), 1)
        for start in range(0, len(pairs), size):
            sources, targets = zip(*pairs[start : start + size], strict=True)
            ids = self._ids(targets, self.targets, left_pad=False)  # [pairs, pieces]
            begun = torch.cat([torch.full_like(ids[:, :1], self.targets.eos()), ids[:, :-1]], 1)
            logits = self.model(**self.net_input(sources), prev_output_tokens=begun)
            chosen = self.model.get_normalized_probs(logits, True).gather(-1, ids[..., None])
            rows = chosen[..., 0].tolist()
            found += [row[: len(target)] for row, target in zip(rows, targets, strict=True)]
        return found

    def net_input(self, batch: Sequence[Pieces]) -> dict[str, Tensor]:
        return {
            "src_tokens": self._ids(batch, self.sources, left_pad=True),
            "src_lengths": torch.tensor([len(x) + 1 for x in batch], device=self.device),
        }

    def _ids(self, batch: Sequence[Pieces], dictionary: Dictionary, *, left_pad: bool) -> Tensor:
        rows = [torch.tensor([*map(dictionary.index, x), dictionary.eos()]) for x in batch]
        return collate_tokens(rows, dictionary.pad(), left_pad=left_pad).to(self.device)

    @torch.inference_mode()
    def generate(
        self, net_input: dict[str, Tensor], most: int, prefix: Pieces = ()
    ) -> list[list[dict[str, Tensor]]]:
        """Each source's beam, the best first: at most `most` pieces and the end symbol."""
        sample_from = self.settings.sample_from
        generator = SequenceGenerator(
            [self.model],
            self.targets,
            beam_size=self.settings.beam,
            max_len_b=most,
            search_strategy=None
            if sample_from is None
            else Sampling(self.targets, sample_from or -1),
        )
        prefixes = [prefix] * len(net_input["src_tokens"])
        begun = self._ids(prefixes, self.targets, left_pad=False)[:, :-1] if prefix else None
        return generator.generate(None, {"net_input": net_input}, prefix_tokens=begun)

    def pieces(self, output: Tensor) -> list[str]:
        return [self.targets[index] for index in output.tolist()[:-1]]
