"""A labeller's forward passes, in the shape that the criterions know from translation."""

import copy
from collections.abc import Mapping
from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor

from ..models.passes import Passes
from ..models.tokens import Tokens
from ..objectives.precision import Precision


class LabelPasses(Passes):
    """There is one side, and `decode` has nothing left to do."""

    def __init__(
        self,
        model: BaseFairseqModel,
        net_input: Mapping[str, Tensor],
        precision: Precision,
        _counts: object = None,
    ) -> None:
        self.model, self.precision, self.bottleneck = model, precision, model.bottleneck
        self.stacks, self.pad = {"enc": model.encoder}, model.encoder.padding_idx
        self._read(net_input)

    def _read(self, net_input: Mapping[str, Tensor]) -> None:
        self.net_input = net_input
        self.tokens = {"enc": Tokens.of(net_input["src_tokens"], self.pad)}

    def with_source(self, source: Any, count: int | None = None) -> "LabelPasses":
        other = copy.copy(self)
        other._read(source)
        return other

    def pack_target(self, target: Tensor) -> Tensor:
        return target

    def is_text(self, side: str) -> Tensor:
        return torch.isin(self.tokens[side].places, self.net_input["members"])

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        return self.model.output.weight, self.model.output.bias

    def encode(self, delta: Tensor | None) -> Tensor:
        with self._perturbed("enc", delta):
            return self.model.states(**self.net_input)

    def decode(self, memory: Tensor, delta: Tensor | None) -> Tensor:
        return memory
