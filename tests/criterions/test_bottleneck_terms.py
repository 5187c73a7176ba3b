import pytest
import torch
from fairseq import metrics

from tests.builders import (
    METHODS,
    MODELS,
    build_batch,
    build_criterion,
    build_model,
    fix_probe,
    fixed_noise,
    fixed_rows,
    gradients,
)
from tests.reference import reference_loss, reference_penalty
from vat_nmt_plugin.criterions.adversarial import VibTcCriterion
from vat_nmt_plugin.criterions.config import BOTTLENECK_DEFAULTS
from vat_nmt_plugin.models.packed_passes import PackedPasses

PLAIN = MODELS["robust-shared"]
VIB, HEADS = f"{PLAIN} --bottleneck vib", f"{PLAIN} --bottleneck heads"
CASES = {
    "vib": (VIB, {"vib_beta": 0.2, "tc_weight": 0.0}),
    "vib-tc": (f"{VIB} --packed-forward off", {"vib_beta": 0.2, "tc_weight": 0.7}),
    "grouped": (
        f"{VIB} --bottleneck-dim 12",
        {"vib_beta": 0.2, "tc_weight": 0.7, "tc_groups": 3, "vib_free_bits": 2.0},
    ),
    "heads": (HEADS, {"heads_weight": 0.4}),
    "printed": (
        f"{HEADS} --bottleneck-heads 3 --bottleneck-dim 6",
        {"heads_weight": 0.4, "heads_penalty": "printed"},
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("method", [{"vat_weight": 0.0}, *METHODS.values()])
def test_equals_the_reference_alone_and_with_every_perturbation(monkeypatch, case, method):
    fix_probe(monkeypatch)
    model, batch = build_model(CASES[case][0]), build_batch()
    bottleneck, real = model.decoder.bottleneck, batch["target"].ne(1)
    if bottleneck.kind == "vib":
        packed, padded = (
            fixed_rows(int(real.sum()), bottleneck.latent),
            fixed_noise(real, bottleneck.latent),
        )
        bottleneck.noise = lambda *shape: packed if len(shape) == 1 else padded
    criterion = build_criterion(perturb_probe=0.05, penalty_warmup=0, **CASES[case][1], **method)
    expected = reference_loss(model, batch, criterion.cfg, probe=0.05, noise=fixed_noise)[0]
    expected = expected + reference_penalty(model, batch, criterion.cfg)
    loss = criterion(model, batch)[0]
    assert (criterion._passes is PackedPasses) == (case != "vib-tc")
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)
    torch.testing.assert_close(
        gradients(model, loss), gradients(model, expected), rtol=1e-4, atol=1e-4
    )


def test_passes_that_a_kl_compares_share_their_noise():
    criterion = build_criterion(vib_beta=0.1, perturb_epsilon=0.0)
    model, batch = build_model(VIB), build_batch()
    first, second = (criterion(model, batch)[2] for _ in range(2))
    assert first["vat_loss"] == pytest.approx(0, abs=1e-9)
    assert first["ce_loss"] != second["ce_loss"]


@pytest.mark.parametrize("flags", [VIB, HEADS])
def test_default_penalties_warm_up_and_stay_out_of_validation(flags):
    model, batch = build_model(flags), build_batch()
    criterion = build_criterion(VibTcCriterion, vat_weight=0.0, penalty_warmup=4)
    full = reference_penalty(model, batch, build_criterion(**BOTTLENECK_DEFAULTS).cfg).item()
    for updates, share in ((0, 0.25), (2, 0.75), (50, 1)):
        criterion.set_num_updates(updates)
        log = criterion(model, batch)[2]
        assert log["loss"] - log["ce_loss"] == pytest.approx(share * full, rel=1e-4)
    log = criterion(model.eval(), batch)[2]
    assert log["loss"] == log["ce_loss"]


def logged(flags):
    criterion, model = build_criterion(VibTcCriterion), build_model(flags)
    with metrics.aggregate(new_root=True) as meters:
        criterion.reduce_metrics([criterion(model, build_batch(seed=s))[2] for s in (1, 2)])
    return meters.get_smoothed_values()


def test_logs_are_means_over_tokens():
    vib, heads = logged(VIB), logged(HEADS)
    assert vib["active_units"] == 16
    assert 16 < vib["vib_kl"] < 64 and 0 < vib["total_correlation"] < 16
    assert sum(heads[f"head_use_{k}"] for k in (1, 2, 3, 4)) == pytest.approx(1, abs=1e-3)
    assert 0.5 < heads["head_similarity"] < 1 and "vib_kl" not in heads


@pytest.mark.parametrize("precision", ["bf16", "half"])
@pytest.mark.parametrize("flags", [VIB, HEADS])
def test_low_precision_is_close_to_float32(flags, precision):
    def loss_and_gradients(dtype, **options):
        model = build_model(flags, dtype)
        loss = build_criterion(VibTcCriterion, vat_weight=0.0, **options)(model, build_batch())[0]
        return loss.item(), gradients(model, loss).float()

    low = {"dtype": torch.half} if precision == "half" else {"mixed_precision": "bf16"}
    rough, exact = (
        loss_and_gradients(**{"dtype": torch.float32} | low),
        loss_and_gradients(torch.float32),
    )
    assert rough[0] == pytest.approx(exact[0], rel=0.02)
    assert torch.cosine_similarity(rough[1], exact[1], 0) > 0.99


@pytest.mark.parametrize(
    "model, flags, message",
    [
        (PLAIN, {"vib_beta": 0.1}, "--vib-beta needs .* --bottleneck vib"),
        (HEADS, {"tc_weight": 0.1}, "--tc-weight needs .* --bottleneck vib"),
        (MODELS["lstm-shared"], {"heads_weight": 0.1}, "robust_transformer.* --bottleneck heads"),
        (VIB, {}, "without its penalty; use --criterion vib_tc.* or add --vib-beta"),
        (PLAIN, {"kind": VibTcCriterion}, "the model has none"),
        (VIB, {"vib_beta": 0.1, "tc_groups": 5}, "must divide the latent size, 16"),
        (VIB, {"vib_beta": -1.0}, "--vib-beta must be"),
        (f"{HEADS} --bottleneck-heads 1", {}, "at least 2"),
        (f"{PLAIN} --bottleneck-dim 4", {}, "needs --bottleneck vib or heads"),
    ],
)
def test_refusals_name_the_mend(model, flags, message):
    with pytest.raises(SystemExit, match=message):
        build_criterion(**flags)(build_model(model), build_batch())
