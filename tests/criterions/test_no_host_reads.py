"""On a GPU, reading a value stalls the host. Meta tensors have no values, so any read fails."""

from contextlib import nullcontext

import pytest
import torch
from fairseq.utils import apply_to_sample

from tests.builders import MODELS, TUNED_CASES, build_criterion, build_model, noised_batch


@pytest.mark.parametrize("case", TUNED_CASES)
def test_the_tuned_path_reads_no_value(case, monkeypatch):
    # Autocast knows no meta device.
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    model_flags, flags = TUNED_CASES[case]
    model_flags += f" {MODELS['robust-shared']} --packed-forward on --dropout 0.1"
    model_flags += " --encoder-layers 1 --decoder-layers 1"
    model, batch = build_model(model_flags, torch.float32).to("meta"), noised_batch()
    criterion = build_criterion(mixed_precision="bf16", clean_source="original", **flags)
    criterion.count_on_host(batch)
    loss, _, log = criterion(model, apply_to_sample(lambda tensor: tensor.to("meta"), batch))
    loss.backward()
    assert log["loss"].is_meta
    assert all(parameter.grad.shape == parameter.shape for parameter in model.parameters())
