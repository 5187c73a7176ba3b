import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin.objectives.perturbation import Sphere


@given(
    lengths=st.lists(st.integers(1, 6), min_size=1, max_size=5),
    magnitude=st.sampled_from([1e-30, 1.0, 1e30]),
    per_sentence=st.booleans(),
)
def test_projection_keeps_the_direction_and_sets_the_size(lengths, magnitude, per_sentence):
    torch.manual_seed(0)
    embeddings, direction = torch.full((sum(lengths), 4), 1.5), torch.randn(sum(lengths), 4)
    sphere = Sphere.around(embeddings, torch.tensor(lengths), per_sentence=per_sentence)
    delta = sphere.project(direction * magnitude, 0.1)
    groups = lengths if per_sentence else 1
    for part, original in zip(delta.split(groups), direction.split(groups), strict=True):
        torch.testing.assert_close(part, original / original.norm() * 0.3 * len(part) ** 0.5)


@pytest.mark.parametrize("per_sentence", [False, True])
@pytest.mark.parametrize("value", [0.0, float("inf"), float("nan")])
def test_a_useless_gradient_gives_no_perturbation(value, per_sentence):
    sphere = Sphere.around(torch.ones(2, 4).half(), torch.tensor([1, 1]), per_sentence=per_sentence)
    delta = sphere.project(torch.tensor([[value] * 4, [6e4] * 4]).half(), 0.5)
    torch.testing.assert_close(delta, torch.tensor([[0.0] * 4, [0.5] * 4]))
