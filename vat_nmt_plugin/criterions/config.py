"""The criterions' flags, and the combinations that cannot work."""

import math
from dataclasses import dataclass
from typing import Optional

import torch
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterionConfig,
)
from omegaconf import II

from ..compat.flag_fields import as_flag, flag
from ..errors import refuse
from ..objectives.divergence import KL_FORMS

# Plain strings, checked below: fairseq's ChoiceEnum does not pickle into spawned workers.
CHOICES = {
    "perturb": ("enc", "dec", "both"),
    "perturb_norm": ("token", "sentence"),
    "perturb_dropout": ("new", "shared"),
    "perturb_direction": ("search", "gradient", "random"),
    "vat_kl": KL_FORMS,
    "clean_source": ("noised", "original"),
    "heads_penalty": ("repel", "printed"),
    "mixed_precision": ("off", "bf16", "auto"),
}
_LEAST = {
    "advt_weight": 0,
    "vat_weight": 0,
    "perturb_epsilon": 0,
    "perturb_probe": 0,
    "perturb_steps": 1,
    "perturb_start": 0,
    "perturb_ramp": 0,
    "vib_beta": 0,
    "vib_free_bits": 0,
    "tc_weight": 0,
    "tc_groups": 0,
    "heads_weight": 0,
    "penalty_warmup": 0,
}
# What the vib_tc criterion uses for a weight that is not given.
BOTTLENECK_DEFAULTS = {"vib_beta": 0.001, "tc_weight": 0.01, "heads_weight": 0.01}
_ADVT_HELP = "weight of the cross-entropy under the perturbation"
_VAT_HELP = "weight of the KL between clean and perturbed predictions"
_KL_HELP = (
    "fixed: clean side held fixed; coupled: gradient through both sides; "
    "symmetric: that, in both directions"
)
_SOURCE_HELP = "what the clean pass reads under text noise: the noised or the original source"
_EPSILON_HELP = "size per token, as a share of the embeddings' norm; 0: no search"


@dataclass
class VatConfig(LabelSmoothedCrossEntropyCriterionConfig):
    advt_weight: float = flag(0.0, _ADVT_HELP)
    vat_weight: float = flag(1.0, _VAT_HELP)
    vat_kl: str = flag("fixed", _KL_HELP)
    perturb: str = flag("both", "embeddings to perturb: enc, dec or both")
    perturb_epsilon: float = flag(0.01, _EPSILON_HELP)
    perturb_direction: str = flag(
        "search", "search: the added terms' worst; gradient: the clean loss's worst; or random"
    )
    perturb_cutoff: float = flag(0.0, "share of the embeddings zeroed in the perturbed pass")
    word_dropout: float = flag(0.0, "share of the embeddings zeroed in every pass")
    clean_source: str = flag("noised", _SOURCE_HELP)
    perturb_norm: str = flag("token", "normalise per token or per sentence")
    perturb_dropout: str = flag("new", "dropout masks in each pass: new or shared")
    perturb_steps: int = flag(1, "search steps")
    perturb_probe: float = flag(0.0, "size of VAT's random probe, like epsilon; 0: by precision")
    perturb_start: float = flag(0.0, "plain updates first; below 1: as a share of --max-update")
    perturb_ramp: int = flag(0, "updates over which their weights then rise to the full value")
    # fairseq's parser does not understand `float | None`.
    vib_beta: Optional[float] = flag(None, "weight of VIB's KL to the prior")  # noqa: UP045
    tc_weight: Optional[float] = flag(None, "weight of the total correlation")  # noqa: UP045
    heads_weight: Optional[float] = flag(None, "weight of the heads' penalty")  # noqa: UP045
    vib_free_bits: float = flag(0.0, "nats of KL per dimension that cost nothing")
    tc_groups: int = flag(0, "total correlation between K slices; 0: between all dimensions")
    heads_penalty: str = flag("repel", "repel, or printed: the paper's, which pulls together")
    penalty_warmup: int = flag(500, "updates over which a bottleneck's penalties rise from 0")
    mixed_precision: str = flag(
        "off", "off; bf16: bfloat16 over float32 weights; auto: bf16 on a CPU that has it natively"
    )
    # Without help texts these add no flags: they read fairseq's own.
    fp16: bool = II("common.fp16")
    fp16_no_flatten_grads: bool = II("common.fp16_no_flatten_grads")
    cpu: bool = II("common.cpu")
    amp: bool = II("common.amp")
    max_update: int = II("optimization.max_update")
    tpu: bool = II("common.tpu")
    ddp_backend: str = II("distributed_training.ddp_backend")


@dataclass
class AdvConfig(VatConfig):
    advt_weight: float = flag(1.0, _ADVT_HELP)
    vat_weight: float = flag(0.0, _VAT_HELP)


@dataclass
class VibTcConfig(VatConfig):
    vat_weight: float = flag(0.0, _VAT_HELP)


@dataclass
class RobustConfig(VatConfig):
    advt_weight: float = flag(1.0, _ADVT_HELP)
    vat_weight: float = flag(1.5, _VAT_HELP)
    vat_kl: str = flag("symmetric", _KL_HELP)
    perturb_epsilon: float = flag(0.0, _EPSILON_HELP)
    clean_source: str = flag("original", _SOURCE_HELP)


def direction_of(cfg: VatConfig) -> str | None:
    """How the perturbation is found, if there is one."""
    if not cfg.perturb_epsilon or not (cfg.advt_weight or cfg.vat_weight):
        return None
    # The cross-entropy is not flat at the clean point, so the clean pass can start its search.
    only_advt = cfg.perturb_direction == "search" and not cfg.vat_weight
    return "gradient" if only_advt else cfg.perturb_direction


def check_config(cfg: VatConfig, defaults: type[VatConfig]) -> None:
    for name, choices in CHOICES.items():
        if (value := getattr(cfg, name)) not in choices:
            refuse(f"{as_flag(name)} must be one of {', '.join(choices)}, not {value!r}")
    for name, least in _LEAST.items():
        if (value := getattr(cfg, name)) is not None and not least <= value < math.inf:
            refuse(f"{as_flag(name)} must be a finite number of at least {least}, not {value}")
    for name in ("label_smoothing", "perturb_cutoff", "word_dropout"):
        if not 0 <= (value := getattr(cfg, name)) < 1:
            refuse(f"{as_flag(name)} must be at least 0 and below 1, not {value}")
    if cfg.tc_groups == 1:
        refuse("--tc-groups 1 has nothing to correlate with; give 2 or more, or 0")
    if cfg.vat_kl not in ("fixed", defaults.vat_kl) and not cfg.vat_weight:
        refuse(f"--vat-kl {cfg.vat_kl} has no effect with --vat-weight 0; give the KL a weight")
    searches = cfg.perturb_direction != "search" or cfg.perturb_steps > 1
    if searches and (cfg.advt_weight or cfg.vat_weight) and not cfg.perturb_epsilon:
        refuse("--perturb-direction and --perturb-steps need a --perturb-epsilon above 0")
    if 0 < cfg.perturb_start < 1 and not cfg.max_update:
        refuse(f"--perturb-start {cfg.perturb_start} is a share of --max-update, which is not set")
    if 0 < cfg.max_update <= cfg.perturb_start:
        refuse(f"--perturb-start {cfg.perturb_start:g} is not before --max-update {cfg.max_update}")
    if cfg.tpu:
        refuse("--tpu, and --bf16 which implies it, are not supported; use --mixed-precision bf16")
    if cfg.mixed_precision == "bf16" and (cfg.fp16 or cfg.amp):
        other = "--fp16" if cfg.fp16 else "--amp"
        refuse(f"--mixed-precision bf16 cannot be combined with {other}; keep one of them")
    if cfg.fp16 and not cfg.fp16_no_flatten_grads and (cfg.cpu or not torch.cuda.is_available()):
        refuse("--fp16 on a CPU needs --fp16-no-flatten-grads; better, use --mixed-precision bf16")
    if cfg.ddp_backend == "fully_sharded":
        refuse("--ddp-backend fully_sharded is not supported; use pytorch_ddp or legacy_ddp")
