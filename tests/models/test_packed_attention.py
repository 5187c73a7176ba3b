import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.models.dropout import dropout_mask
from vat_nmt_plugin.models.packed_attention import Layout, cross_attention, self_attention
from vat_nmt_plugin.models.tokens import Tokens
from vat_nmt_plugin.objectives.precision import Precision


def layout(lengths, heads=2):
    real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return Layout(Tokens.of(real.long(), pad=0), heads, Precision(torch.float64))


@given(lengths=st.lists(st.integers(1, 7), min_size=1, max_size=4), causal=st.booleans())
def test_equals_pytorch_sentence_by_sentence(lengths, causal):
    torch.manual_seed(0)
    projected = torch.randn(sum(lengths), 18, dtype=torch.float64)
    expected = [
        F.scaled_dot_product_attention(
            *rows.view(-1, 3, 2, 3).permute(1, 2, 0, 3), is_causal=causal
        )
        .transpose(0, 1)
        .flatten(1)
        for rows in projected.split(lengths)
    ]
    actual = self_attention(projected, layout(lengths), causal=causal, rate=0)
    torch.testing.assert_close(actual, torch.cat(expected))


@pytest.mark.parametrize("kind", ["self", "causal", "cross"])
def test_backward_with_dropout_equals_finite_differences(kind):
    def attend(own, memory):
        torch.manual_seed(0)
        if kind == "cross":
            return cross_attention(own[:, :4], memory, layout([3, 1]), layout([2, 3]), rate=0.3)
        return self_attention(own, layout([3, 1]), causal=kind == "causal", rate=0.3)

    inputs = [torch.randn(s, dtype=torch.float64, requires_grad=True) for s in ((4, 12), (5, 8))]
    assert torch.autograd.gradcheck(attend, inputs)


@pytest.mark.parametrize("rate", [0.05, 0.3, 0.9])
def test_dropout_masks_are_unbiased_and_independent(rate):
    torch.manual_seed(0)
    first, second = (dropout_mask(torch.empty(1001, 499), rate).flatten() for _ in range(2))
    assert first.eq(0).float().mean() == pytest.approx(rate, abs=0.003)
    assert first.mean() == pytest.approx(1, abs=0.02)
    correlations = torch.stack([first, second, first.roll(1)]).corrcoef()
    torch.testing.assert_close(correlations, torch.eye(3), atol=0.01, rtol=0)
