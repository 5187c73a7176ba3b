"""Forward passes over one batch, with a perturbation added to either side's word embeddings."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from torch import Tensor, nn

from ..objectives.precision import Precision
from .bottleneck_decoder import bottleneck_of
from .tokens import Tokens


class Passes:
    """Runs a stock `transformer` or `lstm` through its own modules.

    Perturbations and features hold real tokens only, in reading order: [tokens, width]. That
    order is the same whichever side a model pads on.
    """

    def __init__(
        self,
        model: BaseFairseqModel,
        net_input: Mapping[str, Tensor],
        precision: Precision,
        counts: tuple[int | None, int | None] = (None, None),
    ) -> None:
        """`counts` are the real tokens of each side, where the host knows them."""
        self.model, self.precision = model, precision
        self.bottleneck = bottleneck_of(model)
        self.stacks = {"enc": model.encoder, "dec": model.decoder}
        self.pad = model.encoder.padding_idx
        self.tokens = {
            "enc": Tokens.of(net_input["src_tokens"], self.pad, counts[0]),
            "dec": Tokens.of(net_input["prev_output_tokens"], self.pad, counts[1]),
        }

    def with_source(self, source: Tensor, count: int | None = None) -> "Passes":
        """Passes over another source for the same target."""
        other = copy.copy(self)
        other.tokens = self.tokens | {"enc": Tokens.of(source, self.pad, count)}
        return other

    def embeddings(self, side: str) -> Tensor:
        return self.stacks[side].embed_tokens(self.tokens[side].ids)

    def is_text(self, side: str) -> Tensor:
        """[tokens]: false for symbols that only give a sentence its frame."""
        return self.tokens[side].ids.ne(self.stacks[side].dictionary.eos())

    def pack_target(self, target: Tensor) -> Tensor:
        return self.tokens["dec"].pack(target)

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        """The weight and bias that turn features into logits."""
        decoder = self.stacks["dec"]
        names = ("output_projection", "fc_out", "embed_tokens")  # Transformer, LSTM, tied LSTM
        layer = next(getattr(decoder, name) for name in names if hasattr(decoder, name))
        return layer.weight, getattr(layer, "bias", None)

    def encode(self, delta: Tensor | None) -> Any:
        """Return whatever `decode` needs to know of the source."""
        with self._perturbed("enc", delta):
            source = self.tokens["enc"]
            # A second source comes in the order of the first one's lengths.
            unsorted = {"enforce_sorted": False} if hasattr(self.stacks["enc"], "lstm") else {}
            return self.stacks["enc"](source.padded, src_lengths=source.lengths, **unsorted)

    def decode(self, memory: Any, delta: Tensor | None) -> Tensor:
        """Return the last decoder states, before any bottleneck."""
        with self._perturbed("dec", delta):
            features, _ = self.stacks["dec"].extract_features(self.tokens["dec"].padded, memory)
        return self.tokens["dec"].pack(features)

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
