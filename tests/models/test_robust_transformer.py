import pytest
import torch

from tests.builders import MODELS, build_batch, build_model, parse

SIZE_NAMES = ("layers", "embed_dim", "ffn_embed_dim", "attention_heads")


def sizes(arch):
    args = parse(f"--arch {arch}")
    return [
        getattr(args, f"{side}_{name}") for side in ("encoder", "decoder") for name in SIZE_NAMES
    ]


@pytest.mark.parametrize(
    "ours, stock",
    [
        ("iwslt", "transformer_iwslt_de_en"),
        ("base", "transformer_wmt_en_de"),
        ("big", "transformer_vaswani_wmt_en_de_big"),
    ],
)
def test_sizes_are_fairseqs(ours, stock):
    assert sizes(f"robust_transformer_{ours}") == sizes(stock)


def test_tiny_size():
    assert sizes("robust_transformer_tiny") == [4, 128, 256, 4] * 2


@pytest.mark.parametrize("embeddings", ["shared", "separate"])
@pytest.mark.parametrize("to_stock", [False, True])
def test_weights_move_both_ways(embeddings, to_stock):
    flags = MODELS[f"robust-{embeddings}"]
    models = [build_model(f).eval() for f in (flags, flags.replace("robust_", ""))]
    source, destination = models if to_stock else reversed(models)
    for parameter in source.parameters():
        parameter.data *= 1.1
    destination.load_state_dict(source.state_dict(), strict=True)
    net_input = build_batch()["net_input"]
    assert torch.equal(source(**net_input)[0], destination(**net_input)[0])
