import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Categorical, kl_divergence
from torch.utils._python_dispatch import TorchDispatchMode

from vat_nmt_plugin.objectives.divergence import KL_FORMS, Weights
from vat_nmt_plugin.objectives.precision import Precision
from vat_nmt_plugin.objectives.vocabulary_loss import VocabularyLoss

DOUBLE = Precision(torch.float64)


def test_values_worked_out_on_paper():
    clean, perturbed = torch.tensor([[[0.5, 0.25, 0.25]], [[0.25, 0.5, 0.25]]]).double().log()
    loss = VocabularyLoss(torch.eye(3), None, torch.tensor([0]), smoothing=0.2, precision=DOUBLE)
    bits = {k: v / math.log(2) for k, v in loss(clean, perturbed, Weights(1, 1))[1].items()}
    assert bits == pytest.approx(
        {
            "nll_loss": 1.0,
            "ce_loss": 0.8 * 1 + 0.1 * 2 + 0.1 * 2,
            "advt_loss": 0.8 * 2 + 0.1 * 1 + 0.1 * 2,
            "vat_loss": 0.5 - 0.25,
        }
    )


@given(
    tokens=st.integers(1, 9),
    words=st.integers(2, 12),
    chunk_rows=st.integers(1, 10),
    smoothing=st.sampled_from([0.0, 0.1]),
    advt=st.sampled_from([0.0, 0.6]),
    form=st.sampled_from(KL_FORMS),
    spread=st.sampled_from([0.1, 1.0, 20.0]),
)
def test_equals_autograd(tokens, words, chunk_rows, smoothing, advt, form, spread):
    torch.manual_seed(tokens * words)
    shapes = [(tokens, 5), (tokens, 5), (words, 5), (words,)]
    inputs = [torch.randn(shape, dtype=torch.float64) for shape in shapes]
    inputs[2] *= spread
    clean, perturbed, weight, bias = (tensor.requires_grad_() for tensor in inputs)
    target = torch.randint(words, (tokens,))

    logits = [F.linear(features, weight, bias) for features in (clean, perturbed)]
    spread_over_all = smoothing * words / (words - 1)
    ce = [
        F.cross_entropy(z, target, reduction="sum", label_smoothing=spread_over_all) for z in logits
    ]
    p, q = (
        Categorical(logits=logits[0].detach() if form == "fixed" else logits[0]),
        Categorical(logits=logits[1]),
    )
    symmetric = form == "symmetric"
    kl = (kl_divergence(p, q) + kl_divergence(q, p)) / 2 if symmetric else kl_divergence(p, q)
    expected = ce[0] + advt * ce[1] + 1.5 * kl.sum()

    fused = VocabularyLoss(
        weight, bias, target, smoothing=smoothing, precision=DOUBLE, chunk_rows=chunk_rows
    )
    loss, _ = fused(clean, perturbed, Weights(advt, 1.5, form))
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x, inputs) for x in (loss, expected)))


def test_no_tensor_grows_with_tokens_times_vocabulary():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            result = func(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor):
                self.size = max(self.size, result.numel())
            return result

    tokens, words = 4000, 500
    clean, perturbed, weight = (
        torch.randn(n, 8, requires_grad=True) for n in (tokens, tokens, words)
    )
    target, single = torch.randint(words, (tokens,)), Precision(torch.float32)
    with Largest() as largest:
        fused = VocabularyLoss(weight, None, target, smoothing=0.1, precision=single)
        fused.search_gradient(clean, perturbed, Weights(1, 1, "symmetric"))
        fused(clean, perturbed, Weights(1, 1, "symmetric"))[0].backward()
    assert largest.size == 512 * words
