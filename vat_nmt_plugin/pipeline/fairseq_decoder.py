"""Pieces in, pieces out, by fairseq's own search. It runs every supported model."""

from collections.abc import Iterator, Sequence

import torch
from fairseq.data.data_utils import collate_tokens
from fairseq.search import Sampling
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from ..errors import UserError
from ..machine import reuse_freed_memory
from .checkpoints import Checkpoint, load_model
from .search import Found, Limit, Pieces, Search
from .stored_model import StoredModel


class FairseqDecoder:
    batch_pieces = 10_000  # source pieces x beam

    def __init__(
        self,
        stored: StoredModel,
        search: Search,
        device: str = "cpu",
        checkpoint: Checkpoint | None = None,
    ) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise UserError("--device cuda: PyTorch finds no GPU")
        reuse_freed_memory()
        self.device, self.settings = device, search
        self.model = load_model(stored, checkpoint).to(device)
        self.sources, self.targets = self.model.encoder.dictionary, self.model.decoder.dictionary
        self.positions = self.model.max_positions()[0]

    def decode(self, batches: Sequence[Sequence[Pieces]], limit: Limit) -> Iterator[list[Found]]:
        """Each batch has its longest source first."""
        if self.settings.sample_from is not None:
            torch.manual_seed(self.settings.seed)
        for batch in batches:
            most = limit(len(batch[0]))
            beams = self.search(self.net_input(batch), most)
            yield [(self.pieces(beam[0]), max(map(len, beam)) > most) for beam in beams]

    def net_input(self, batch: Sequence[Pieces]) -> dict[str, Tensor]:
        sources = self.sources
        rows = [torch.tensor([*map(sources.index, pieces), sources.eos()]) for pieces in batch]
        return {
            "src_tokens": collate_tokens(rows, sources.pad(), left_pad=True).to(self.device),
            "src_lengths": torch.tensor([len(row) for row in rows], device=self.device),
        }

    @torch.inference_mode()
    def search(self, net_input: dict[str, Tensor], most: int) -> list[list[Tensor]]:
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
        results = generator.generate(None, {"net_input": net_input})
        return [[found["tokens"] for found in beam] for beam in results]

    def pieces(self, output: Tensor) -> list[str]:
        return [self.targets[index] for index in output.tolist()[:-1]]
