"""`--optimizer fused_adam` and `muon`: fairseq's Adam flags on PyTorch's one-kernel AdamW."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig

from ..errors import refuse
from ..objectives.muon import MuonWithAdam, is_hidden_matrix


@dataclass
class FusedAdamConfig(FairseqAdamConfig):
    fuse_on_gpu: bool = field(default=False, metadata={"help": "use one kernel on a GPU too"})


@register_optimizer("fused_adam", dataclass=FusedAdamConfig)
class TorchFusedAdam(FairseqAdam):
    KIND: type[torch.optim.AdamW] = torch.optim.AdamW

    def __init__(self, cfg: FusedAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        if cfg.fp16_adam_stats:
            refuse(
                "--fp16-adam-stats cannot be used with fused_adam or muon; pass --optimizer adam"
            )
        params = list(params)
        # Fusing has been checked on CPUs only; elsewhere PyTorch picks its own default.
        fused = cfg.fuse_on_gpu or all(param.is_cpu for param in params) or None
        self._optimizer = self.KIND(params, fused=fused, **self.optimizer_config)

    @property
    def supports_flat_params(self) -> bool:
        return True


@register_optimizer("muon", dataclass=FusedAdamConfig)
class Muon(TorchFusedAdam):
    KIND = MuonWithAdam

    def __init__(self, cfg: FusedAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        super().__init__(cfg, params)
        if not any(map(is_hidden_matrix, self.params)):
            refuse("--optimizer muon found no matrices; with --fp16, add --fp16-no-flatten-grads")

    @property
    def supports_flat_params(self) -> bool:
        return False
