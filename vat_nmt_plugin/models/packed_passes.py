"""The tuned path: a Transformer's forward pass over real tokens only, on fairseq's parameters."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..objectives.precision import Precision
from .dropout import dropout, dropout_mask
from .packed_attention import Layout, cross_attention, self_attention
from .passes import Passes


class PackedPasses(Passes):
    """Lookups, layouts and weight conversions are done once, and serve every pass of the batch."""

    def __init__(self, model: Any, net_input: Mapping[str, Tensor], precision: Precision) -> None:
        super().__init__(model, net_input, precision)
        self.training = model.training
        self._weights: dict[tuple[nn.Linear, ...], tuple[Tensor, Tensor]] = {}
        self._embeddings = {side: Passes.embeddings(self, side) for side in self.stacks}
        self._positions = {
            side: stack.embed_positions(self.tokens[side])[self.real[side]]
            for side, stack in self.stacks.items()
            if stack.embed_positions is not None
        }
        enc_heads, dec_heads = model.cfg.encoder.attention_heads, model.cfg.decoder.attention_heads
        self.source = Layout(self.lengths["enc"], enc_heads, precision.dtype)
        self.target = Layout(self.lengths["dec"], dec_heads, precision.dtype)
        self.memory = self.source
        if dec_heads != enc_heads:
            self.memory = Layout(self.lengths["enc"], dec_heads, precision.dtype)

    def embeddings(self, side: str) -> Tensor:
        return self._embeddings[side]

    def encode(self, delta: Tensor | None) -> list[Tensor]:
        """Return each decoder layer's keys and values: [source tokens, 2 x width]."""
        x = self._embed("enc", delta)
        for layer in self.stacks["enc"].layers:
            x = self._block(x, layer, layer.self_attn_layer_norm, self._attend, self.source, False)
            x = self._block(x, layer, layer.final_layer_norm, self._feed_forward)
        x = _normalise(x, self.stacks["enc"].layer_norm)
        attentions = [layer.encoder_attn for layer in self.stacks["dec"].layers]
        return [self._linear(x, attention.k_proj, attention.v_proj) for attention in attentions]

    def decode(self, memory: list[Tensor], delta: Tensor | None) -> Tensor:
        x = self._embed("dec", delta)
        for layer, source in zip(self.stacks["dec"].layers, memory, strict=True):
            x = self._block(x, layer, layer.self_attn_layer_norm, self._attend, self.target, True)
            x = self._block(x, layer, layer.encoder_attn_layer_norm, self._read_source, source)
            x = self._block(x, layer, layer.final_layer_norm, self._feed_forward)
        return _normalise(x, self.stacks["dec"].layer_norm)

    def _embed(self, side: str, delta: Tensor | None) -> Tensor:
        stack, x = self.stacks[side], self._embeddings[side]
        if delta is not None:
            x = x + delta.to(x.dtype)
        x = x * stack.embed_scale
        if side in self._positions:
            x = x + self._positions[side]
        return dropout(_normalise(x, stack.layernorm_embedding), self._rate(stack.dropout_module))

    def _block(
        self, x: Tensor, layer: Any, norm: nn.LayerNorm, body: Callable[..., Tensor], *args: Any
    ) -> Tensor:
        """One residual block. The stream `x` keeps the weights' precision."""
        update = body(_normalise(x, norm) if layer.normalize_before else x, layer, *args)
        if rate := self._rate(layer.dropout_module):
            x = torch.addcmul(x, update, dropout_mask(x, rate))
        else:
            x = x + update
        return x if layer.normalize_before else _normalise(x, norm)

    def _attend(self, x: Tensor, layer: Any, layout: Layout, causal: bool) -> Tensor:
        attention = layer.self_attn
        projected = self._linear(x, attention.q_proj, attention.k_proj, attention.v_proj)
        rate = self._rate(attention.dropout_module)
        mixed = self_attention(projected, layout, causal=causal, rate=rate)
        return self._linear(mixed, attention.out_proj)

    def _read_source(self, x: Tensor, layer: Any, source: Tensor) -> Tensor:
        attention = layer.encoder_attn
        queries, rate = self._linear(x, attention.q_proj), self._rate(attention.dropout_module)
        mixed = cross_attention(queries, source, self.target, self.memory, rate=rate)
        return self._linear(mixed, attention.out_proj)

    def _feed_forward(self, x: Tensor, layer: Any) -> Tensor:
        hidden = layer.activation_fn(self._linear(x, layer.fc1))
        return self._linear(dropout(hidden, self._rate(layer.activation_dropout_module)), layer.fc2)

    def _linear(self, x: Tensor, *layers: nn.Linear) -> Tensor:
        """Apply several layers to the same input as one product; outputs come side by side."""
        if layers not in self._weights:
            weight = _side_by_side([layer.weight for layer in layers])
            bias = _side_by_side([layer.bias for layer in layers])
            self._weights[layers] = self.precision.operand(weight), self.precision.operand(bias)
        return self.precision.linear(x, *self._weights[layers])

    def _rate(self, module: Any) -> float:
        return module.p if self.training else 0.0


def _side_by_side(tensors: list[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else torch.cat(tensors)  # cat would copy even one


def _normalise(x: Tensor, norm: nn.LayerNorm | None) -> Tensor:
    if norm is None:
        return x
    return F.layer_norm(x, norm.normalized_shape, norm.weight, norm.bias, norm.eps)
