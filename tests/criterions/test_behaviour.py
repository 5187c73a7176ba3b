"""What the methods must do, whatever the reference says."""

import copy

import pytest
import torch
from fairseq import metrics
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.distributed import ModuleProxyWrapper

from tests.builders import (
    METHODS,
    MODELS,
    build_batch,
    build_criterion,
    build_model,
    fix_probe,
    gradients,
    task,
)
from vat_nmt_plugin.criterions import objective
from vat_nmt_plugin.objectives import precision

FAMILIES = ["robust-shared", "unpacked", "lstm-separate"]
DROPOUT = " --dropout 0.3"
ALL_DROPOUT = " --dropout 0.3 --attention-dropout 0.2 --activation-dropout 0.2"


def with_dropout(model):
    return MODELS[model] + (DROPOUT if "lstm" in model else ALL_DROPOUT)


def logged(model, batch=None, **flags):
    torch.manual_seed(3)
    return build_criterion(**flags)(model, batch or build_batch())[2]


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("side", ["enc", "dec", "both"])
@pytest.mark.parametrize("method", ["advt", "vat"])
def test_found_direction_hurts_more_than_random_ones(method, side, model, monkeypatch):
    model, term = build_model(MODELS[model]), f"{method}_loss"
    found = logged(model, perturb=side, **METHODS[method])

    def random_directions(spheres, *_, epsilon, steps):
        return {name: sphere.random(epsilon) for name, sphere in spheres.items()}

    monkeypatch.setattr(objective, "ascend", random_directions)
    criterion = build_criterion(perturb=side, **METHODS[method])
    size = "dec_delta" if side == "dec" else "enc_delta"
    for _ in range(5):
        random = criterion(model, build_batch())[2]
        assert float(random[size]) == pytest.approx(float(found[size]))
        assert found[term] > random[term]


@pytest.mark.parametrize("method", ["advt", "vat"])
def test_more_steps_hurt_more(method):
    model = build_model(MODELS["robust-shared"])
    one, four = (logged(model, perturb_steps=n, **METHODS[method]) for n in (1, 4))
    assert four[f"{method}_loss"] > one[f"{method}_loss"]


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("side", ["enc", "dec", "both"])
def test_epsilon_zero_gives_kl_zero_with_shared_masks_only(model, side):
    model = build_model(with_dropout(model), torch.float32)
    flags = {"perturb": side, "perturb_epsilon": 0.0, "advt_weight": 1.0}
    shared = logged(model, perturb_dropout="shared", **flags)
    assert shared["vat_loss"] == 0
    assert shared["advt_loss"] == shared["ce_loss"]
    assert logged(model, perturb_dropout="new", **flags)["vat_loss"] > 1e-3


@pytest.mark.parametrize("method", ["advt", "vat"])
def test_shared_masks_change_from_batch_to_batch(method):
    model = build_model(with_dropout("robust-shared"))
    criterion = build_criterion(perturb_dropout="shared", **METHODS[method])
    assert len({float(criterion(model, build_batch())[2]["ce_loss"]) for _ in range(3)}) == 3


def test_packed_dropout_disturbs_as_much_as_stock_dropout():
    batch = build_batch([(6, 6)] * 400)
    kl = [
        logged(build_model(f"{with_dropout('robust-shared')} --packed-forward {mode}"), batch)
        for mode in ("on", "off")
    ]
    assert float(kl[0]["vat_loss"]) == pytest.approx(float(kl[1]["vat_loss"]), rel=0.08)


@pytest.mark.parametrize("norm", ["token", "sentence"])
def test_logs_hold_each_term_and_the_size(norm):
    log = logged(build_model(MODELS["robust-shared"]), perturb_norm=norm, **METHODS["vat-advt"])
    with metrics.aggregate(new_root=True) as meters:
        type(build_criterion()).reduce_metrics([log, log])
    shown = {name: float(value) for name, value in meters.get_smoothed_values().items()}
    parts = shown["ce_loss"] + 0.7 * shown["advt_loss"] + 1.3 * shown["vat_loss"]
    assert shown["loss"] == pytest.approx(parts, abs=2e-3)
    for side in ("enc", "dec"):
        assert shown[f"{side}_delta"] == pytest.approx(0.1 * shown[f"{side}_embedding"], abs=1e-3)


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("sentence_avg, prefix", [(False, 0), (True, 2)])
def test_validation_is_the_stock_clean_loss(model, sentence_avg, prefix):
    model, batch = build_model(with_dropout(model)).eval(), build_batch()
    flags = {"sentence_avg": sentence_avg, "ignore_prefix_size": prefix, "report_accuracy": True}
    with torch.no_grad():
        _, size, log = build_criterion(**flags)(model, batch)
        stock = LabelSmoothedCrossEntropyCriterion(task(), label_smoothing=0.1, **flags)
        _, stock_size, stock_log = stock(model, batch)
    assert size == stock_size
    assert "vat_loss" not in log
    for name, value in stock_log.items():
        assert float(log[name]) == pytest.approx(float(value), rel=1e-5), name


@pytest.mark.parametrize("start", [20, 0.2])
def test_delayed_start_and_ramp(start):
    model = build_model(MODELS["robust-shared"])
    criterion = build_criterion(perturb_start=start, perturb_ramp=4)
    criterion.set_num_updates(19)
    assert "vat_loss" not in criterion(model, build_batch())[2]
    for updates, weight in {20: 0.25, 22: 0.75, 23: 1, 90: 1}.items():
        criterion.set_num_updates(updates)
        log = criterion(model, build_batch())[2]
        assert float((log["loss"] - log["ce_loss"]) / log["vat_loss"]) == pytest.approx(weight)


@pytest.mark.parametrize("method", METHODS)
def test_gradients_follow_loss_scaling_and_dummy_batches(method):
    model, criterion = build_model(MODELS["robust-shared"]), build_criterion(**METHODS[method])

    def scaled(factor):
        torch.manual_seed(3)
        model.zero_grad()
        loss = criterion(model, build_batch())[0]
        assert all(parameter.grad is None for parameter in model.parameters())
        loss *= factor
        return gradients(model, loss)

    torch.testing.assert_close(scaled(128), 128 * scaled(1))
    assert not scaled(0).any()


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("mode", ["bf16-emulated", "bf16-native", "fp16", "amp"])
def test_half_precision_stays_close_to_float32(model, mode, monkeypatch):
    fix_probe(monkeypatch)
    monkeypatch.setattr(precision, "cpu_has_native_bfloat16", lambda: mode == "bf16-native")
    exact = build_model(MODELS[model], torch.float32)
    model = copy.deepcopy(exact).half() if mode == "fp16" else copy.deepcopy(exact)
    flags = {"perturb_probe": 0.05, "perturb_epsilon": 0.03, **METHODS["vat-advt"]}
    expected = build_criterion(**flags)(exact, build_batch())[0]
    criterion = build_criterion(mixed_precision="bf16" if "bf16" in mode else "off", **flags)
    with torch.autocast("cpu", torch.float16, enabled=mode == "amp"):
        loss = criterion(model, build_batch())[0]
    assert loss.dtype == torch.float32
    assert loss != expected
    assert loss.item() == pytest.approx(expected.item(), rel=0.01)
    ours, theirs = gradients(model, loss).float(), gradients(exact, expected)
    assert torch.cosine_similarity(ours, theirs, 0) > 0.98


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("find_unused", [False, True])
def test_pytorch_ddp_reduces_every_gradient(model, find_unused, tmp_path):
    """fairseq builds this wrapper for GPUs only, so the test builds it."""

    def double(_state, bucket):
        future = torch.futures.Future()
        future.set_result(bucket.buffer() * 2)
        return future

    def step(net):
        torch.manual_seed(3)
        return gradients(model, build_criterion(advt_weight=1.0)(net, build_batch())[0])

    model = build_model(MODELS[model])
    expected = 2 * step(model)
    store = torch.distributed.FileStore(str(tmp_path / "store"), 1)
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    try:
        ddp = torch.nn.parallel.DistributedDataParallel(model, find_unused_parameters=find_unused)
        ddp.register_comm_hook(None, double)
        for _ in range(2):
            torch.testing.assert_close(step(ModuleProxyWrapper(ddp)), expected)
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.parametrize(
    "flags, named",
    [
        ({"perturb": "source"}, "--perturb must be one of enc, dec, both"),
        ({"perturb_epsilon": -1.0}, "--perturb-epsilon"),
        ({"vat_weight": float("nan")}, "--vat-weight"),
        ({"perturb_steps": 0}, "--perturb-steps"),
        ({"label_smoothing": 1.0}, "--label-smoothing"),
        ({"perturb_start": 0.5, "max_update": 0}, "--perturb-start 0.5 .* --max-update"),
        ({"perturb_start": 100}, "--perturb-start 100 .* --max-update 100"),
        ({"vat_kl": "symmetric", "vat_weight": 0.0}, "--vat-kl symmetric .* --vat-weight 0"),
        ({"mixed_precision": "bf16", "fp16": True}, "bf16 .* --fp16"),
        ({"mixed_precision": "bf16", "amp": True}, "bf16 .* --amp"),
        ({"fp16": True}, "--fp16 on a CPU needs --fp16-no-flatten-grads"),
        ({"tpu": True}, "--bf16"),
        ({"ddp_backend": "fully_sharded"}, "fully_sharded"),
    ],
)
def test_impossible_flags_are_refused_by_name(flags, named):
    with pytest.raises(SystemExit, match=named):
        build_criterion(**flags)


@pytest.mark.parametrize(
    "flags, named",
    [
        (MODELS["robust-shared"] + " --checkpoint-activations", "--checkpoint-activations"),
        (MODELS["unpacked"] + " --adaptive-softmax-cutoff 10", "--adaptive-softmax-cutoff"),
        (MODELS["robust-shared"] + " --packed-forward on --encoder-layerdrop 0.1", "layerdrop"),
        ("--arch fconv --encoder-layers [(8,3)] --decoder-layers [(8,3)]", "FConvModel"),
    ],
)
def test_impossible_models_are_refused_before_a_delayed_start(flags, named):
    with pytest.raises(SystemExit, match=named):
        build_criterion(perturb_start=50)(build_model(flags), build_batch())
