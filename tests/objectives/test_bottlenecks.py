import pytest
import torch

from vat_nmt_plugin.objectives.bottlenecks import HeadsBottleneck, VariationalBottleneck
from vat_nmt_plugin.objectives.precision import Precision

BUILDERS = {"vib": VariationalBottleneck, "heads": lambda *sizes: HeadsBottleneck(8, 3, *sizes[1:])}


def scrambled(module):
    torch.manual_seed(0)
    for parameter in module.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return module


@pytest.mark.parametrize("kind", BUILDERS)
@pytest.mark.parametrize("latent", [None, 12])
def test_a_new_bottleneck_changes_nothing(kind, latent):
    state = torch.randn(2, 5, 8)
    torch.testing.assert_close(BUILDERS[kind](8, latent).eval()(state), state)


@pytest.mark.parametrize("kind", BUILDERS)
@pytest.mark.parametrize("shape", [(), (5,), (2, 5)])
def test_any_hidden_state(kind, shape):
    bottleneck, state = scrambled(BUILDERS[kind](8, 6)), torch.randn(*shape, 8)
    assert bottleneck(state).shape == state.shape
    torch.testing.assert_close(bottleneck.eval()(state), bottleneck.analyse(state).output)
    rounded = bottleneck.analyse(state, None, Precision(torch.bfloat16, emulated=True)).output
    torch.testing.assert_close(rounded, bottleneck(state), atol=0.15, rtol=0.05)


def test_training_samples_from_the_gaussian():
    bottleneck, state = scrambled(VariationalBottleneck(8)), torch.randn(8)
    latent, samples = bottleneck.analyse(state), bottleneck(state.expand(20_000, 8))
    torch.testing.assert_close(samples.mean(0), latent.mean, atol=0.02, rtol=0)
    torch.testing.assert_close(samples.var(0).log(), latent.log_variance, atol=0.05, rtol=0)


def test_the_log_variance_is_bounded():
    latent = scrambled(VariationalBottleneck(8)).analyse(1e6 * torch.randn(50, 8))
    assert latent.log_variance.abs().max() == 8


def test_mixing_before_the_projection_equals_mixing_the_logits():
    bottleneck, projection = scrambled(HeadsBottleneck(8, 4)), torch.nn.Linear(8, 30)
    state = torch.randn(5, 8)
    heads = [state @ weight.T for weight in bottleneck.views.weight.chunk(4)]
    shares = torch.stack([head @ bottleneck.query for head in heads]).softmax(0)
    logits = sum(
        share[:, None] * projection(head) for share, head in zip(shares, heads, strict=True)
    )
    assert shares.std() > 0.05
    torch.testing.assert_close(projection(bottleneck(state)), logits)


def test_heads_start_close_but_distinct():
    heads = HeadsBottleneck(256, 4).analyse(torch.randn(9, 256)).heads
    assert 0.85 < torch.cosine_similarity(heads[:, 0], heads[:, 1]).mean() < 0.97
