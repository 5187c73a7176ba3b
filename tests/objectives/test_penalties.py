import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import MultivariateNormal, Normal, kl_divergence

from tests.reference import reference_total_correlation
from vat_nmt_plugin.objectives import penalties


def noiseless(mean):
    return mean, torch.full_like(mean, -30)


@given(st.integers(1, 30), st.integers(1, 12), st.integers(0, 99))
def test_kl_equals_torch_distributions(tokens, size, seed):
    mean, log_variance = 2 * torch.randn(2, tokens, size, generator=torch.manual_seed(seed))
    expected = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0.0, 1.0)).mean(0)
    torch.testing.assert_close(penalties.gaussian_kl(mean, log_variance), expected)


@pytest.mark.parametrize("groups", [0, 2, 4])
def test_total_correlation_of_a_known_gaussian(groups):
    """It is the KL from the joint distribution to the product of its marginals."""
    factor, noise = torch.randn(8, 8), torch.rand(8) + 0.1
    joint = factor @ factor.T + noise.diag()
    marginals = torch.block_diag(*(joint[r][:, r] for r in torch.arange(8).chunk(groups or 8)))
    zero = torch.zeros(8)
    expected = kl_divergence(MultivariateNormal(zero, joint), MultivariateNormal(zero, marginals))
    mean = torch.randn(100_000, 8) @ factor.T + 3
    measured = penalties.total_correlation(mean, noise.log().expand_as(mean), groups)
    assert expected > 0.5
    assert measured == pytest.approx(expected.item(), rel=0.02)


@pytest.mark.parametrize("tokens", [2, 64, 600, 4000])
def test_independent_dimensions_have_none(tokens):
    """The uncorrected estimate is 17 nats at 4,000 tokens, and infinite at 64."""
    assert 0 <= penalties.total_correlation(*noiseless(torch.randn(tokens, 512) * 3)) < 0.05


def test_dependence_inside_a_group_is_free():
    mean = torch.randn(5000, 2).repeat_interleave(3, 1) + 0.3 * torch.randn(5000, 6)
    assert penalties.total_correlation(*noiseless(mean)) > 3
    assert penalties.total_correlation(*noiseless(mean), groups=2) < 0.01


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("tokens", [1, 2, 9, 3000])
@pytest.mark.parametrize("rank", [0, 1, 256])
def test_finite_with_few_tokens_in_any_precision(dtype, tokens, rank):
    mean = (30 * torch.randn(tokens, rank) @ torch.randn(rank, 256)).to(dtype).requires_grad_()
    with torch.autocast("cpu", torch.bfloat16):
        value = penalties.total_correlation(mean, torch.full_like(mean, -8))
    value.backward()
    assert value.dtype == torch.float32 and 0 <= value < 1e4
    assert mean.grad.isfinite().all()


@given(st.integers(3, 40), st.sampled_from([0, 2, 3]), st.integers(0, 99))
def test_total_correlation_equals_its_plain_twin(tokens, groups, seed):
    torch.manual_seed(seed)
    mean = (torch.randn(tokens, 2) @ torch.randn(2, 6)).double().requires_grad_()
    log_variance = torch.randn(tokens, 6, dtype=torch.float64, requires_grad=True)
    results = [
        (value, torch.autograd.grad(value, (mean, log_variance)))
        for value in (
            penalties.total_correlation(mean, log_variance, groups),
            reference_total_correlation(mean, log_variance.exp(), groups),
        )
    ]
    torch.testing.assert_close(*results)


def test_head_pairs_on_paper():
    heads = torch.tensor([[[3.0, 0.0], [1.0, 1.0], [-2.0, 0.0]]])
    cosines, distances = penalties.head_pairs(heads)
    assert cosines[0].tolist() == pytest.approx([0.5**0.5, -1, -(0.5**0.5)])
    assert distances[0].tolist() == [5, 25, 10]
    assert penalties.repulsion(cosines) == pytest.approx(2**0.5 / 3)  # opposed heads gain nothing


def test_active_units():
    assert penalties.active_units(torch.randn(999, 4) * torch.tensor([1, 0.2, 0.05, 0]) + 5) == 2
