"""A stored model under fairseq's search, for the commands that look inside it."""

from torch import Tensor

from ..decoding.search import Search
from . import fairseq_decoder
from .loading import load_model
from .stored_model import StoredModel


class FairseqDecoder(fairseq_decoder.FairseqDecoder):
    def __init__(self, stored: StoredModel, search: Search) -> None:
        super().__init__(load_model(stored), search)

    def search(self, net_input: dict[str, Tensor], most: int) -> list[list[Tensor]]:
        return [[result["tokens"] for result in beam] for beam in self.generate(net_input, most)]
