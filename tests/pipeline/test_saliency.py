import json
import shutil

import pytest
import torch
from matplotlib.image import imread

from tests.builders import MODELS, parse
from vat_nmt_plugin.cli.main import main
from vat_nmt_plugin.decoding.search import longest_output
from vat_nmt_plugin.pipeline.saliency import saliency_map
from vat_nmt_plugin.pipeline.translate import Translator
from vat_nmt_plugin.storage.checkpoints import read_checkpoint


def decoder_of(folder):
    return Translator(folder, engine="fairseq").decoder


def run_with(kind, run, folder):
    """A copy of `run` that holds a small untrained model with this bottleneck."""
    shutil.copytree(run.path, folder, ignore=shutil.ignore_patterns("checkpoints"))
    args, checkpoint = (
        parse(f"{MODELS['robust-shared']} --bottleneck {kind}"),
        read_checkpoint(run.model),
    )
    args._name = args.arch
    torch.manual_seed(0)
    dictionary = decoder_of(run.path).targets
    task = type("Task", (), {"source_dictionary": dictionary, "target_dictionary": dictionary})
    model = type(decoder_of(run.path).model).build_model(args, task)
    for parameter in model.decoder.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    checkpoint["cfg"]["model"], checkpoint["model"] = args, model.state_dict()
    torch.save(checkpoint, folder / "model.pt")
    return folder


@pytest.mark.parametrize("kind", ["none", "vib", "heads"])
def test_equals_a_brute_force_jacobian(run, tmp_path, kind):
    folder = run_with(kind, run, tmp_path / "run")
    drawn, decoder = saliency_map(folder, "Der Hund"), decoder_of(folder)
    model, net_input = decoder.model, decoder.net_input([drawn.tokens])
    best = decoder.generate(net_input, longest_output(len(drawn.tokens)))[0][0]
    previous = best["tokens"].roll(1)[None]

    def latent(embeddings):
        memory = model.encoder(net_input["src_tokens"], token_embeddings=embeddings)
        states = model.decoder.extract_features(previous, memory)[0][0]
        if kind == "heads":
            return model.decoder.bottleneck.views(states)
        return model.decoder.bottleneck(states) if kind == "vib" else states

    embeddings = model.encoder.embed_tokens(net_input["src_tokens"])
    jacobian = torch.autograd.functional.jacobian(latent, embeddings, vectorize=True)
    expected = jacobian.abs().sum((0, 2, 4)).unflatten(0, (4, -1)).sum(1)[:, :-1]
    torch.testing.assert_close(torch.tensor(drawn.influence), expected, rtol=1e-3, atol=0)


def test_two_models_side_by_side(run, tmp_path):
    runs = [str(run_with(kind, run, tmp_path / f"${kind}_$")) for kind in ("none", "heads")]
    assert main(["saliency", *runs, r"Hund $\x$", "--out", str(tmp_path / "map.PNG")]) == 0
    height, width, _ = imread(tmp_path / "map.PNG", "png").shape
    assert width > 2 * height
    maps = json.loads((tmp_path / "map.json").read_bytes())["maps"]
    assert [m["parts"][-1] for m in maps] == ["Part 4", "Head 4"]
    assert [len(row) for row in maps[0]["influence"]] == [len(maps[0]["tokens"])] * 4


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([" ", "--out", "a.png"], "has 0 subwords"),
        (["Hund " * 70, "--out", "a.png"], "takes 1 to 64"),
        (["Hund", "--out", "a.json"], "must end in .png"),
        (["Hund", "--out", "a.png", "--parts", "5"], "must divide"),
    ],
)
def test_refusals(run, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(["saliency", str(run.path), *arguments]) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())
