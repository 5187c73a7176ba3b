"""The tuned path: a Transformer's forward pass over real tokens only, on fairseq's parameters."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import torch
import torch.nn.functional as F
from fairseq.models import BaseFairseqModel
from fairseq.modules import FairseqDropout, TransformerDecoderLayer, TransformerEncoderLayer
from torch import Tensor, nn

from .dropout import dropout, dropout_mask
from .packed_attention import Layout, cross_attention, self_attention
from .passes import Passes
from .tokens import Tokens

Layer: TypeAlias = TransformerEncoderLayer | TransformerDecoderLayer

Result = TypeVar("Result")


class PackedPasses(Passes):
    """Lookups, layouts and weight conversions are done once, and serve every pass of the batch."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._weights: dict[tuple[nn.Linear, ...], tuple[Tensor, Tensor]] = {}
        # Keyed by the tokens too, so that passes over a second source share the rest.
        self._memo: dict[tuple[object, ...], Any] = {}

    def _once(self, side: str, name: object, make: Callable[[Tokens], Result]) -> Result:
        tokens = self.tokens[side]
        if (key := (tokens, name)) not in self._memo:
            self._memo[key] = make(tokens)
        return self._memo[key]

    def embeddings(self, side: str) -> Tensor:
        return self._once(side, "embeddings", lambda _: Passes.embeddings(self, side))

    def _layout(self, side: str, reader: str) -> Layout:
        """Of one side's tokens, for the attention heads of the stack that reads them."""
        cfg = self.model.cfg
        heads = (cfg.encoder if reader == "enc" else cfg.decoder).attention_heads
        return self._once(side, heads, lambda tokens: Layout(tokens, heads, self.precision))

    def encode(self, delta: Tensor | None) -> list[Tensor]:
        """Return each decoder layer's keys and values: [source tokens, 2 x width]."""
        x, layout = self._embed("enc", delta), self._layout("enc", "enc")
        for layer in self.stacks["enc"].layers:
            x = self._block(x, layer, layer.self_attn_layer_norm, self._attend, layout, False)
            x = self._block(x, layer, layer.final_layer_norm, self._feed_forward)
        x = _normalise(x, self.stacks["enc"].layer_norm)
        attentions = [layer.encoder_attn for layer in self.stacks["dec"].layers]
        return [self._linear(x, attention.k_proj, attention.v_proj) for attention in attentions]

    def decode(self, memory: list[Tensor], delta: Tensor | None) -> Tensor:
        x, layout = self._embed("dec", delta), self._layout("dec", "dec")
        layouts = layout, self._layout("enc", "dec")
        for layer, source in zip(self.stacks["dec"].layers, memory, strict=True):
            x = self._block(x, layer, layer.self_attn_layer_norm, self._attend, layout, True)
            x = self._block(x, layer, layer.encoder_attn_layer_norm, self._read, source, layouts)
            x = self._block(x, layer, layer.final_layer_norm, self._feed_forward)
        return _normalise(x[: layout.count], self.stacks["dec"].layer_norm)

    def _embed(self, side: str, delta: Tensor | None) -> Tensor:
        stack, x = self.stacks[side], self.embeddings(side)
        if delta is not None:
            x = x + delta.to(x.dtype)
        x = x * stack.embed_scale
        if (table := stack.embed_positions) is not None:
            x = x + self._once(side, "positions", lambda tokens: tokens.pack(table(tokens.padded)))
        if filler := self._layout(side, side).rows - len(x):
            x = F.pad(x, (0, 0, 0, filler))
        return dropout(_normalise(x, stack.layernorm_embedding), self._rate(stack.dropout_module))

    def _block(
        self,
        x: Tensor,
        layer: Layer,
        norm: nn.LayerNorm,
        body: Callable[..., Tensor],
        *args: object,
    ) -> Tensor:
        """One residual block. The stream `x` keeps the weights' precision."""
        update = body(_normalise(x, norm) if layer.normalize_before else x, layer, *args)
        if rate := self._rate(layer.dropout_module):
            x = torch.addcmul(x, update, dropout_mask(x, rate))
        else:
            x = x + update
        return x if layer.normalize_before else _normalise(x, norm)

    def _attend(self, x: Tensor, layer: Layer, layout: Layout, causal: bool) -> Tensor:
        attention = layer.self_attn
        projected = self._linear(x, attention.q_proj, attention.k_proj, attention.v_proj)
        rate = self._rate(attention.dropout_module)
        mixed = self_attention(projected, layout, causal=causal, rate=rate)
        return self._linear(mixed, attention.out_proj)

    def _read(
        self, x: Tensor, layer: Layer, source: Tensor, layouts: tuple[Layout, Layout]
    ) -> Tensor:
        attention = layer.encoder_attn
        queries, rate = self._linear(x, attention.q_proj), self._rate(attention.dropout_module)
        mixed = cross_attention(queries, source, *layouts, rate=rate)
        return self._linear(mixed, attention.out_proj)

    def _feed_forward(self, x: Tensor, layer: Layer) -> Tensor:
        hidden = layer.activation_fn(self._linear(x, layer.fc1))
        return self._linear(dropout(hidden, self._rate(layer.activation_dropout_module)), layer.fc2)

    def _linear(self, x: Tensor, *layers: nn.Linear) -> Tensor:
        """Apply several layers to the same input as one product; outputs come side by side."""
        if layers not in self._weights:
            weight = _side_by_side([layer.weight for layer in layers])
            bias = _side_by_side([layer.bias for layer in layers])
            self._weights[layers] = self.precision.operand(weight), self.precision.operand(bias)
        return self.precision.linear(x, *self._weights[layers])

    def _rate(self, module: FairseqDropout) -> float:
        return module.p if self.model.training else 0.0


def packing_obstacle(model: BaseFairseqModel) -> str | None:
    """The setting that only stock modules implement, if one is in use."""
    cfg, decoder = model.cfg, model.decoder
    in_use = {
        "--encoder-layerdrop": cfg.encoder.layerdrop,
        "--decoder-layerdrop": cfg.decoder.layerdrop,
        "--quant-noise-pq": cfg.quant_noise.pq,
        "--quant-noise-scalar": cfg.quant_noise.scalar,
        "--cross-self-attention": cfg.cross_self_attention,
        "--no-cross-attention": cfg.no_cross_attention,
        "--checkpoint-activations": cfg.checkpoint_activations,
        "--base-layers": cfg.base_layers,
        "--encoder-xformers-att-config": cfg.encoder.xformers_att_config,
        "--decoder-xformers-att-config": cfg.decoder.xformers_att_config,
        "--decoder-input-dim": decoder.project_in_dim,
        "--decoder-output-dim": decoder.project_out_dim,
    }
    return next((flag for flag, value in in_use.items() if value), None)


def _side_by_side(tensors: list[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else torch.cat(tensors)  # cat would copy even one


def _normalise(x: Tensor, norm: nn.LayerNorm | None) -> Tensor:
    if norm is None:
        return x
    return F.layer_norm(x, norm.normalized_shape, norm.weight, norm.bias, norm.eps)
