"""Forward passes over one batch, with a perturbation added to either side's word embeddings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from ..objectives.precision import Precision
from .bottleneck_decoder import bottleneck_of


class Passes:
    """Runs a stock `transformer` or `lstm` through its own modules.

    Perturbations and features hold real tokens only, in reading order: [tokens, width]. That
    order is the same whichever side a model pads on.
    """

    def __init__(self, model: Any, net_input: Mapping[str, Tensor], precision: Precision) -> None:
        self.precision = precision
        self.bottleneck = bottleneck_of(model)
        self.src_lengths = net_input["src_lengths"]
        self.stacks = {"enc": model.encoder, "dec": model.decoder}
        self.tokens = {"enc": net_input["src_tokens"], "dec": net_input["prev_output_tokens"]}
        self.pad = model.encoder.padding_idx
        self.real = {side: tokens.ne(self.pad) for side, tokens in self.tokens.items()}
        self.lengths = {side: real.sum(1) for side, real in self.real.items()}

    def embeddings(self, side: str) -> Tensor:
        return self.stacks[side].embed_tokens(self.tokens[side][self.real[side]])

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        """The weight and bias that turn features into logits."""
        decoder = self.stacks["dec"]
        names = ("output_projection", "fc_out", "embed_tokens")  # Transformer, LSTM, tied LSTM
        layer = next(getattr(decoder, name) for name in names if hasattr(decoder, name))
        return layer.weight, getattr(layer, "bias", None)

    def encode(self, delta: Tensor | None) -> Any:
        """Return whatever `decode` needs to know of the source."""
        with self._perturbed("enc", delta):
            return self.stacks["enc"](self.tokens["enc"], src_lengths=self.src_lengths)

    def decode(self, memory: Any, delta: Tensor | None) -> Tensor:
        """Return the last decoder states, before any bottleneck."""
        with self._perturbed("dec", delta):
            features, _ = self.stacks["dec"].extract_features(self.tokens["dec"], memory)
        return features[self.real["dec"]]

    @contextmanager
    def _perturbed(self, side: str, delta: Tensor | None) -> Iterator[None]:
        def add(_table: nn.Module, inputs: tuple[Tensor], embedded: Tensor) -> Tensor:
            if delta is None:
                return embedded
            real = inputs[0].ne(self.pad)
            return embedded.index_put((real,), delta.to(embedded.dtype), accumulate=True)

        # Both sides may share one table, so the hook lasts for one side's call only.
        table, dtype = self.stacks[side].embed_tokens, self.precision.dtype
        # Autocast would hand nn.LSTM to a oneDNN kernel that many processors lack.
        cpu_lstm = table.weight.is_cpu and hasattr(self.stacks[side], "lstm")
        mixed = dtype != table.weight.dtype and not cpu_lstm
        autocast = torch.autocast(table.weight.device.type, dtype if mixed else None, mixed)
        with table.register_forward_hook(add), autocast:
            yield
