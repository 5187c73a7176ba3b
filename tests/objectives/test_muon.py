import copy
import io

import pytest
import torch
from torch import nn

from vat_nmt_plugin.objectives import muon

OPTIONS = {"lr": 0.01, "weight_decay": 0.1}


def marked_model():
    """Square, tall and wide matrices, between an embedding table and an untied output layer."""
    layers = nn.Linear(8, 8), nn.Linear(8, 12), nn.Linear(12, 8), nn.Linear(8, 8), nn.LayerNorm(8)
    model = nn.Sequential(nn.Embedding(20, 8), *layers)
    model.add_module("output_projection", nn.Linear(8, 30))
    muon.mark_hidden_matrices(model)
    return model


def train(model, optimizers, seeds):
    """On made-up gradients, so that rounding does not feed back."""
    for seed in seeds:
        torch.manual_seed(seed)
        for weight in model.parameters():
            weight.grad = torch.randn_like(weight)
        for optimizer in optimizers:
            optimizer.step()
    return nn.utils.parameters_to_vector(model.parameters()).detach()


def test_embeddings_and_the_output_layer_are_left_to_adam():
    hidden = [name for name, x in marked_model().named_parameters() if muon.is_hidden_matrix(x)]
    assert hidden == ["1.weight", "2.weight", "3.weight", "4.weight"]


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="needs torch 2.9")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_equals_pytorchs_muon_and_adamw(monkeypatch, dtype):
    monkeypatch.setattr(muon.MuonWithAdam, "dtype", dtype)
    model = marked_model()
    twin, start = copy.deepcopy(model), train(model, [], [])
    matrices = [layer.weight for layer in twin[1:5]]
    others = [x for x in twin.parameters() if not any(x is y for y in matrices)]
    plain = (
        torch.optim.Muon(matrices, adjust_lr_fn="match_rms_adamw", **OPTIONS),
        torch.optim.AdamW(others, **OPTIONS),
    )
    ours = train(model, [muon.MuonWithAdam(model.parameters(), **OPTIONS)], range(5))
    theirs = train(twin, plain, range(5))
    # PyTorch's always rounds to bfloat16.
    assert (ours - theirs).norm() < 0.02 * (theirs - start).norm()


def test_a_saved_state_goes_on_alike():
    model, resumed, file = marked_model(), marked_model(), io.BytesIO()
    first, second = (muon.MuonWithAdam(x.parameters(), fused=True) for x in (model, resumed))
    train(model, [first], range(2))
    torch.save([model.state_dict(), first.state_dict()], file)
    for part, state in zip((resumed, second), torch.load(io.BytesIO(file.getvalue())), strict=True):
        part.load_state_dict(state)
    assert torch.equal(train(model, [first], [7, 8]), train(resumed, [second], [7, 8]))


def test_a_zero_gradient_moves_nothing():
    assert not muon.orthogonalised(torch.zeros(2, 3, 4)).any()
