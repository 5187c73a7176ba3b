"""Registers the tests' plain reference as the fairseq criterion `reference_vat`."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion

from tests.reference import reference_loss
from vat_nmt_plugin.criterions.config import VatConfig
from vat_nmt_plugin.objectives.perturbation import probe_size


@dataclass
class ReferenceConfig(VatConfig):
    pass


@register_criterion("reference_vat", dataclass=ReferenceConfig)
class ReferenceVat(LabelSmoothedCrossEntropyCriterion):
    def __init__(self, cfg: ReferenceConfig, task: Any) -> None:
        super().__init__(task, cfg.sentence_avg, cfg.label_smoothing)
        self.cfg = cfg

    def forward(self, model: Any, sample: Any, reduce: bool = True) -> tuple[Any, int, dict]:
        bf16 = self.cfg.mixed_precision == "bf16"
        probe = probe_size(torch.bfloat16 if bf16 else torch.float32)
        with torch.autocast(sample["target"].device.type, torch.bfloat16, enabled=bf16):
            loss, _ = reference_loss(model, sample, self.cfg, probe)
        tokens = sample["ntokens"]
        sizes = {"ntokens": tokens, "sample_size": tokens, "nsentences": len(sample["target"])}
        return loss, tokens, {"loss": loss.detach(), **sizes}
