"""The fairseq criterions: one implementation, registered with different defaults."""

import logging
import math
from types import SimpleNamespace
from typing import Any, cast

import torch
from fairseq import metrics
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.models import BaseFairseqModel
from fairseq.tasks import FairseqTask
from torch import Tensor
from torch.nn import Module

from ..errors import refuse
from ..models.bottleneck_decoder import bottleneck_of
from ..models.passes import Passes
from ..objectives.precision import Precision
from ..runtime.machine import reuse_freed_memory
from .bottleneck_terms import LOGGED, BottleneckTerms
from .config import AdvConfig, RobustConfig, VatConfig, VibTcConfig, check_config
from .model_support import call_through_wrappers, choose_passes, unwrap
from .objective import Objective

Sample = dict[str, Any]  # fairseq's batch
Log = dict[str, Any]  # its logging output: numbers, and tensors that are not read yet

logger = logging.getLogger(__name__)

_LOSS_TERMS = ("ce_loss", "advt_loss", "vat_loss")
_SIZE_TERMS = ("enc_delta", "enc_embedding", "dec_delta", "dec_embedding")


@register_criterion("vat_label_smoothed_cross_entropy", dataclass=VatConfig)
class VatCriterion(LabelSmoothedCrossEntropyCriterion):
    DEFAULTS = VatConfig
    PENALISES_BY_DEFAULT = False
    _bottleneck_terms: BottleneckTerms

    def __init__(self, cfg: VatConfig, task: FairseqTask) -> None:
        super().__init__(task, cfg.sentence_avg, cfg.label_smoothing)
        # A plain copy: each read of an OmegaConf node costs tens of microseconds.
        settings = {name: getattr(cfg, name) for name in VatConfig.__dataclass_fields__}
        if settings["mixed_precision"] == "False":  # how a bare `off` arrives from Hydra's YAML
            settings["mixed_precision"] = "off"
        self.cfg = cast(VatConfig, SimpleNamespace(**settings))
        check_config(self.cfg, self.DEFAULTS)
        if task.target_dictionary is None and (cfg.perturb == "dec" or cfg.ignore_prefix_size):
            refuse("--perturb dec and --ignore-prefix-size need a decoder, and a labeller has none")
        self.searches = bool(cfg.advt_weight or cfg.vat_weight)
        start = cfg.perturb_start
        self.start = round(start * cfg.max_update if start < 1 else start)
        if self.searches and self.start:
            logger.info("the perturbed terms start after %d plain updates", self.start)
        self.num_updates = 0
        self._passes: type[Passes] | None = None
        reuse_freed_memory()

    def set_num_updates(self, num_updates: int) -> None:
        self.num_updates = num_updates

    def count_on_host(self, sample: Sample) -> None:
        """Called before a batch moves to a GPU, where asking for these numbers would stall it."""
        batch = sample["net_input"] | sample
        if "prev_output_tokens" not in batch:  # a labeller's batch
            return
        sample["real_tokens"] = {
            name: int(batch[name].ne(self.padding_idx).sum())
            for name in ("src_tokens", "prev_output_tokens", "original_source")
            if name in batch
        }

    def strength(self) -> float:
        """How much of their weights the perturbed terms have in the coming update."""
        done = self.num_updates - self.start
        if not self.searches or done < 0:
            return 0.0
        return min(1.0, (done + 1) / max(self.cfg.perturb_ramp, 1))

    def warmth(self) -> float:
        """The same for a bottleneck's penalties."""
        return min(1.0, (self.num_updates + 1) / max(self.cfg.penalty_warmup, 1))

    def objective(self, model: BaseFairseqModel, sample: Sample) -> Objective:
        precision = Precision.choose(self.cfg.mixed_precision, next(model.parameters()))
        if self._passes is None:  # fairseq shows a criterion its model no earlier than this
            self._bottleneck_terms = BottleneckTerms.choose(
                self.cfg, bottleneck_of(model), by_default=self.PENALISES_BY_DEFAULT
            )
            self._passes, description = choose_passes(model, searches=self.searches)
            logger.info("computing in %s through %s", precision, description)
        counts = sample.get("real_tokens", {})
        sides = counts.get("src_tokens"), counts.get("prev_output_tokens")
        passes, clean = self._passes(model, sample["net_input"], precision, sides), None
        if self.cfg.clean_source == "original" and "original_source" in sample:
            clean = passes.with_source(sample["original_source"], counts.get("original_source"))
        return Objective(self.cfg, passes, sample["target"], clean)

    def forward(
        self, model: Module, sample: Sample, reduce: bool = True
    ) -> tuple[Tensor, int, Log]:
        if not reduce:
            raise ValueError("this criterion returns summed losses only; reduce must be True")
        target = sample["target"]
        # Validation gets the clean loss, so that runs with different methods compare.
        strength = self.strength() if model.training else 0.0

        def job() -> tuple[Tensor, Log]:
            objective = self.objective(unwrap(model), sample)
            # Precision has taken note of --amp, and applies it where it is safe.
            with torch.autocast(target.device.type, enabled=False):
                loss, terms = objective.adversarial(strength) if strength else objective.plain()
                if objective.clean_latent:
                    penalty, figures = self._bottleneck_terms(objective.clean_latent)
                    terms |= figures
                    if model.training:
                        loss = loss + self.warmth() * penalty
            scored = len(objective.target)
            # fairseq takes `total` for the accuracy's denominator.
            return loss, {**terms, "scored": scored} | (
                {"total": scored} if "n_correct" in terms else {}
            )

        loss, terms = call_through_wrappers(model, job)
        sentences = sample.get("nsentences", len(target))
        sample_size = sentences if self.sentence_avg else sample["ntokens"]
        log = {
            **terms,
            **{name: terms[name] * sample["ntokens"] for name in _SIZE_TERMS if name in terms},
            "loss": loss.detach().clone(),  # the task zeroes a dummy batch's loss in place
            "ntokens": sample["ntokens"],
            "nsentences": sentences,
            "sample_size": sample_size,
        }
        return loss, sample_size, log

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        super().reduce_metrics(logging_outputs)

        def total(name: str) -> Any:
            return sum(log.get(name, 0) for log in logging_outputs)

        for name in dict.fromkeys(name for log in logging_outputs for name in log):
            if name.startswith(LOGGED) and (scored := total("scored")):
                metrics.log_scalar(name, total(name) / scored, scored, round=4)
        if not any("advt_loss" in log or "vat_loss" in log for log in logging_outputs):
            return
        # Losses are in bits per sample, like fairseq's own; sizes are means over tokens.
        for names, weight, unit in (
            (_LOSS_TERMS, total("sample_size"), math.log(2)),
            (_SIZE_TERMS, total("ntokens"), 1.0),
        ):
            for name in names:
                if any(name in log for log in logging_outputs):
                    metrics.log_scalar(name, total(name) / weight / unit, weight, round=4)


@register_criterion("adv_label_smoothed_cross_entropy", dataclass=AdvConfig)
class AdvCriterion(VatCriterion):
    pass


@register_criterion("vib_tc_label_smoothed_cross_entropy", dataclass=VibTcConfig)
class VibTcCriterion(VatCriterion):
    PENALISES_BY_DEFAULT = True


@register_criterion("robust_label_smoothed_cross_entropy", dataclass=RobustConfig)
class RobustCriterion(VatCriterion):
    DEFAULTS = RobustConfig
