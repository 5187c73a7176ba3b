import pytest
import torch

from vat_nmt_plugin.objectives import precision
from vat_nmt_plugin.objectives.precision import Precision


@pytest.mark.parametrize(
    "flag, native, weights, expected",
    [
        ("off", True, torch.float32, "float32"),
        ("auto", True, torch.float32, "bfloat16"),
        ("auto", False, torch.float32, "float32"),
        ("auto", True, torch.float16, "float16"),
        ("bf16", True, torch.float32, "bfloat16"),
        ("bf16", False, torch.float32, "bfloat16 (emulated)"),
    ],
)
def test_choice(flag, native, weights, expected, monkeypatch):
    monkeypatch.setattr(precision, "cpu_has_native_bfloat16", lambda: native)
    assert str(Precision.choose(flag, torch.zeros(1, dtype=weights))) == expected


def test_emulated_bfloat16_equals_pytorchs_own():
    def outputs(emulated):
        torch.manual_seed(0)
        inputs = [torch.randn(shape, requires_grad=True) for shape in ((40, 64), (32, 64), (32,))]
        chosen = Precision(torch.bfloat16, emulated)
        y = chosen.linear(inputs[0], *map(chosen.operand, inputs[1:]))
        return y, *torch.autograd.grad(y, inputs[:2], torch.randn(y.shape))

    for ours, theirs in zip(outputs(True), outputs(False), strict=True):
        # The order of a float32 sum can tip a rounding, but seldom.
        assert ours.eq(theirs).float().mean() > 0.99
        torch.testing.assert_close(ours.float(), theirs.float(), rtol=2**-7, atol=1e-3)
