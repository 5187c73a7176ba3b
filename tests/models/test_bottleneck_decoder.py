import pytest
import torch
from fairseq.sequence_generator import SequenceGenerator

from tests.builders import MODELS, build_batch, build_model, task

PLAIN = MODELS["robust-shared"]


def model_with(kind):
    return build_model(f"{PLAIN} --bottleneck {kind}", torch.float32)


@pytest.mark.parametrize("kinds", [["vib"], ["heads"], ["vib", "heads", "none"]])
def test_incremental_beams_and_ensembles_score_like_whole_passes(kinds):
    models = [model_with(kind).eval() for kind in kinds]
    generator = SequenceGenerator(models, task().target_dictionary, beam_size=3, max_len_b=6)
    batch = build_batch([(5, 2), (5, 2)])
    results, again = (generator.generate(models, batch) for _ in range(2))
    for row, (beam, repeat) in enumerate(zip(results, again, strict=True)):
        source = batch["net_input"]["src_tokens"][row, None]
        for found, twin in zip(beam, repeat, strict=True):
            tokens = found["tokens"]
            logits = [model(source, torch.tensor([5]), tokens.roll(1)[None])[0] for model in models]
            expected = torch.cat(logits).softmax(-1).mean(0).log()[range(len(tokens)), tokens]
            torch.testing.assert_close(found["positional_scores"], expected, atol=1e-4, rtol=1e-4)
            assert torch.equal(found["positional_scores"], twin["positional_scores"])


def test_other_criterions_cannot_train_vib_but_can_train_heads():
    net_input = build_batch()["net_input"]
    assert model_with("heads")(**net_input)[0].isfinite().all()
    with pytest.raises(SystemExit, match="use --criterion vib_tc"):
        model_with("vib")(**net_input)


@pytest.mark.parametrize("kind", ["vib", "heads"])
def test_only_a_warm_start_fills_in_a_bottleneck(kind):
    plain, model = model_with("none"), model_with(kind)
    with pytest.raises(RuntimeError, match="Missing key"):
        model.load_state_dict(plain.state_dict())
    model.warm_start = False
    with pytest.raises(SystemExit, match="give it to --finetune-from-model"):
        model.load_state_dict(plain.state_dict())
    model.warm_start = plain.warm_start = True
    model.load_state_dict(plain.state_dict())
    assert torch.equal(model.decoder.layer_norm.bias, plain.decoder.layer_norm.bias)
    with pytest.raises(SystemExit, match="other --bottleneck flags"):
        plain.load_state_dict(model.state_dict())
