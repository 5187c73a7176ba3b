"""`--optimizer fused_adam`: fairseq's Adam flags on PyTorch's one-kernel AdamW."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig

from .errors import refuse


@dataclass
class FusedAdamConfig(FairseqAdamConfig):
    fuse_on_gpu: bool = field(default=False, metadata={"help": "use one kernel on a GPU too"})


@register_optimizer("fused_adam", dataclass=FusedAdamConfig)
class TorchFusedAdam(FairseqAdam):
    def __init__(self, cfg: Any, params: Iterable[torch.nn.Parameter]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        if cfg.fp16_adam_stats:
            refuse("--fp16-adam-stats cannot be used with fused_adam; pass --optimizer adam")
        params = list(params)
        # Fusing has been checked on CPUs only; elsewhere PyTorch picks its own default.
        fused = cfg.fuse_on_gpu or all(param.is_cpu for param in params) or None
        self._optimizer = torch.optim.AdamW(params, fused=fused, **self.optimizer_config)

    @property
    def supports_flat_params(self) -> bool:
        return True
