"""Multi-head attention between sentences that are packed without padding.

Only the attention products need a rectangle. One gather puts tokens into it, already split into
heads, and one takes them out; PyTorch's fused CPU kernel takes twice as long on short sentences.
"""

from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..objectives.precision import Precision, widen
from .dropout import dropout_mask
from .tokens import Tokens, places_of


class Layout:
    """Maps [tokens, parts x heads x head width] to [parts, sentences x heads, slots, head width].

    Parts are the projections that came out of one product: queries, keys or values. The packed side
    may end in filler rows, which get no gradient.
    """

    def __init__(self, tokens: Tokens, heads: int, precision: Precision) -> None:
        self.heads, self.count, lengths = heads, len(tokens.places), tokens.lengths
        self.rows = precision.recurring(self.count, lengths.device, 32)
        self.dtype = torch.promote_types(precision.dtype, torch.float32)
        self.product_dtype = (
            torch.bfloat16 if precision.is_cpu_bfloat16(lengths.device) else self.dtype
        )
        self.slots = precision.recurring(tokens.padded.shape[1], lengths.device, 4)
        positions = torch.arange(self.slots, device=lengths.device)
        self.real = positions < lengths[:, None]  # [sentences, slots]
        # A spare slot repeats its sentence's first token: any finite value will do.
        self.token_in_slot = (lengths.cumsum(0) - lengths)[:, None] + positions * self.real
        self._indices: dict[int, tuple[Tensor, Tensor]] = {}

    def _per_head(self, flags: Tensor) -> Tensor:
        return flags.repeat_interleave(self.heads, 0)

    @cached_property
    def padding_bias(self) -> Tensor:
        """[sentences x heads, 1, slots]: added to scores, it hides spare keys."""
        return self._per_head(self.real)[:, None].to(self.dtype).log()

    @cached_property
    def causal_bias(self) -> Tensor:
        """[slots, slots]: hides later keys, and with them all the spare ones."""
        shape = (self.slots, self.slots)
        return torch.full(shape, -torch.inf, dtype=self.dtype, device=self.real.device).triu(1)

    @cached_property
    def spare_rows(self) -> Tensor:
        return places_of(self._per_head(~self.real), (self.real.numel() - self.count) * self.heads)

    def _index(self, parts: int) -> tuple[Tensor, Tensor]:
        if parts not in self._indices:
            device, per_token = self.real.device, parts * self.heads
            within = torch.arange(per_token, device=device).view(parts, 1, self.heads, 1)
            spread = self.token_in_slot[None, :, None] * per_token + within
            rows = torch.arange(spread.numel(), device=device).view_as(spread)
            by_slot = rows.permute(1, 3, 0, 2).flatten(0, 1)
            collect = by_slot[places_of(self.real, self.count)]  # [tokens, parts, heads]
            collect = F.pad(collect, (0, 0, 0, 0, 0, self.rows - self.count))
            self._indices[parts] = spread.flatten(), collect.flatten()
        return self._indices[parts]

    def spread(self, packed: Tensor, parts: int) -> Tensor:
        width = packed.shape[1] // (parts * self.heads)
        rows = packed.reshape(-1, width).index_select(0, self._index(parts)[0])
        return rows.to(self.product_dtype).view(parts, -1, self.slots, width)

    def collect(self, spread: Tensor, dtype: torch.dtype) -> Tensor:
        parts, width = len(spread), spread.shape[-1]
        rows = spread.view(-1, width).index_select(0, self._index(parts)[1])
        rows = rows.view(-1, parts * self.heads * width)
        if self.rows > self.count:
            rows[self.count :] = 0
        return rows.to(dtype)


class _Attention(torch.autograd.Function):
    """Written out by hand so that gradients land in one buffer and leave it by one gather."""

    @staticmethod
    def forward(
        ctx: Any,
        own: Tensor,
        memory: Tensor | None,
        layout: Layout,
        memory_layout: Layout,
        bias: Tensor,
        rate: float,
    ) -> Tensor:
        if memory is None:
            queries, keys, values = layout.spread(own, 3)
        else:
            (queries,), (keys, values) = layout.spread(own, 1), memory_layout.spread(memory, 2)
        ctx.scale = queries.shape[-1] ** -0.5
        probs = torch.add(bias, widen(torch.bmm(queries, keys.mT)), alpha=ctx.scale).softmax(-1)
        mask = dropout_mask(probs, rate) if rate else None
        shares = (probs if mask is None else probs * mask).to(values.dtype)
        ctx.save_for_backward(queries, keys, values, probs, mask, shares)
        ctx.layout, ctx.memory_layout = layout, None if memory is None else memory_layout
        return layout.collect(torch.bmm(shares, values)[None], own.dtype)

    @staticmethod
    def backward(ctx: Any, packed_grad: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys, values, probs, mask, shares = ctx.saved_tensors
        (grad,) = ctx.layout.spread(packed_grad, 1)
        grad.view(-1, grad.shape[-1]).index_fill_(0, ctx.layout.spare_rows, 0.0)
        cross = ctx.memory_layout is not None
        own = queries.new_empty(1 if cross else 3, *queries.shape)
        memory = keys.new_empty(2, *keys.shape) if cross else own[1:]

        torch.bmm(shares.mT, grad, out=memory[1])
        probs_grad = widen(torch.bmm(grad, values.mT))
        if mask is not None:
            probs_grad *= mask
        scores_grad = torch._softmax_backward_data(probs_grad, probs, -1, probs.dtype)
        scores_grad = scores_grad.mul_(ctx.scale).to(keys.dtype)
        torch.bmm(scores_grad, keys, out=own[0])
        torch.bmm(scores_grad.mT, queries, out=memory[0])

        memory_grad = ctx.memory_layout.collect(memory, packed_grad.dtype) if cross else None
        return ctx.layout.collect(own, packed_grad.dtype), memory_grad, None, None, None, None


def self_attention(projected: Tensor, layout: Layout, *, causal: bool, rate: float) -> Tensor:
    """From queries, keys and values side by side, [tokens, 3 x width], to [tokens, width]."""
    bias = layout.causal_bias if causal else layout.padding_bias
    return _Attention.apply(projected, None, layout, layout, bias, rate)


def cross_attention(
    queries: Tensor, memory: Tensor, layout: Layout, memory_layout: Layout, *, rate: float
) -> Tensor:
    """`memory` holds keys and values side by side: [source tokens, 2 x width]."""
    bias = memory_layout.padding_bias
    return _Attention.apply(queries, memory, layout, memory_layout, bias, rate)
