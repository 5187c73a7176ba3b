"""The criterion against the plain reference: same losses, same parameter gradients."""

import pytest
import torch

from tests.builders import (
    METHODS,
    MODELS,
    REGULARISERS,
    build_batch,
    build_criterion,
    build_model,
    fix_probe,
    fixed_draws,
    fixed_noise,
    gradients,
    noised_batch,
)
from tests.reference import reference_loss


@pytest.fixture(autouse=True)
def _same_probe(monkeypatch):
    fix_probe(monkeypatch)


def assert_equals_reference(model_flags, batch=None, **flags):
    model, batch = build_model(model_flags), batch or build_batch()
    # fairseq's attention and its LSTM round scores to float32, which a smaller probe would magnify.
    criterion = build_criterion(perturb_probe=0.05, **flags)
    expected, terms = reference_loss(model, batch, criterion.cfg, 0.05, fixed_noise, fixed_draws)
    loss, _, log = criterion(model, batch)
    for name, value in {"loss": expected, **terms}.items():
        assert float(log[name]) == pytest.approx(value.item(), rel=1e-4), name
    torch.testing.assert_close(
        gradients(model, loss), gradients(model, expected), rtol=1e-4, atol=1e-4
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("side", ["enc", "dec", "both"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_side_and_model(method, side, model):
    assert_equals_reference(MODELS[model], perturb=side, **METHODS[method])


@pytest.mark.parametrize("model", ["robust-shared", "unpacked", "lstm-shared"])
@pytest.mark.parametrize("side", ["dec", "both"])
@pytest.mark.parametrize("method", REGULARISERS)
def test_other_regularisers(method, side, model):
    assert_equals_reference(MODELS[model], perturb=side, **REGULARISERS[method])


@pytest.mark.parametrize("model", ["robust-shared", "unpacked", "lstm-shared"])
@pytest.mark.parametrize("method", METHODS | REGULARISERS)
def test_the_clean_pass_reads_the_original_source(method, model):
    flags = (METHODS | REGULARISERS)[method]
    assert_equals_reference(MODELS[model], noised_batch(), clean_source="original", **flags)


@pytest.mark.parametrize("model", MODELS)
def test_all_weights_zero(model):
    assert_equals_reference(MODELS[model], vat_weight=0.0)


@pytest.mark.parametrize("model", ["robust-shared", "lstm-separate"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("flags", [{"perturb_norm": "sentence"}, {"perturb_steps": 3}])
def test_search_options(flags, method, model):
    assert_equals_reference(MODELS[model], **flags, **METHODS[method])


@pytest.mark.parametrize(
    "flags",
    [
        "--activation-fn gelu --layernorm-embedding --no-scale-embedding",
        "--encoder-learned-pos --decoder-learned-pos",
        "--no-token-positional-embeddings",
        "--decoder-attention-heads 4",
        "--decoder-embed-dim 32 --decoder-layers 1",
        "--decoder-normalize-before --no-decoder-final-norm --share-decoder-input-output-embed",
        "--decoder-output-dim 8",
        "--cross-self-attention",
        "--packed-forward off",
    ],
)
def test_model_options(flags):
    assert_equals_reference(f"{MODELS['robust-separate']} {flags}", **METHODS["vat-advt"])


@pytest.mark.parametrize(
    "batch",
    [
        build_batch(left_pad_source=False),
        build_batch([(4, 4)]),
        build_batch([(3 + index % 9, 2 + index % 13) for index in range(40)]),
    ],
    ids=["right-padded", "one-sentence", "several-chunks"],
)
def test_batch_shapes(batch):
    assert_equals_reference(MODELS["robust-shared"], batch, **METHODS["vat-advt"])
