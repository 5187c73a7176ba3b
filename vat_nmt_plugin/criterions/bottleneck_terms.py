"""A bottleneck's penalties for one batch: which apply, at what weight, and what is logged."""

from dataclasses import dataclass

from torch import Tensor

from ..compat.flag_fields import as_flag
from ..errors import refuse
from ..models.bottleneck_decoder import VIB_MEND
from ..objectives import penalties
from ..objectives.bottlenecks import Bottleneck, Gaussian, Mixture
from .config import BOTTLENECK_DEFAULTS, VatConfig

# Logged as means over tokens, with `head_use_1` to `head_use_K`.
LOGGED = ("vib_kl", "total_correlation", "active_units", "head_similarity", "head_use_")

_NEEDS = {"vib_beta": "vib", "tc_weight": "vib", "tc_groups": "vib", "vib_free_bits": "vib"}
_NEEDS |= {"heads_weight": "heads"}


@dataclass(frozen=True)
class BottleneckTerms:
    vib_beta: float
    tc_weight: float
    heads_weight: float
    cfg: VatConfig

    @classmethod
    def choose(
        cls, cfg: VatConfig, bottleneck: Bottleneck | None, *, by_default: bool
    ) -> "BottleneckTerms":
        """Fill in the weights that were not given, and refuse those that would do nothing."""
        kind = bottleneck.kind if bottleneck else None
        for name, needed in _NEEDS.items():
            if getattr(cfg, name) and kind != needed:
                refuse(
                    f"{as_flag(name)} needs --arch robust_transformer* with --bottleneck {needed}; "
                    f"add that, or leave {as_flag(name)} out"
                )
        given = {name: getattr(cfg, name) for name in BOTTLENECK_DEFAULTS}
        if by_default and not kind and all(weight is None for weight in given.values()):
            refuse(
                "this criterion penalises a bottleneck, and the model has none; "
                "use --arch robust_transformer* with --bottleneck vib or --bottleneck heads"
            )
        if kind == "vib" and not by_default and cfg.vib_beta is None:
            refuse(f"{VIB_MEND}, or add --vib-beta {BOTTLENECK_DEFAULTS['vib_beta']}")
        if bottleneck and cfg.tc_groups and bottleneck.latent % cfg.tc_groups:
            refuse(f"--tc-groups {cfg.tc_groups} must divide the latent size, {bottleneck.latent}")
        weights = {
            name: (BOTTLENECK_DEFAULTS[name] if by_default else 0.0) if weight is None else weight
            for name, weight in given.items()
        }
        return cls(**weights, cfg=cfg)

    def __call__(self, latent: Gaussian | Mixture) -> tuple[Tensor, dict[str, Tensor]]:
        """The weighted penalty and the logged figures, all summed over tokens."""
        count = len(latent.output)
        penalty, figures = (
            self._gaussian(latent) if isinstance(latent, Gaussian) else self._mixture(latent)
        )
        return penalty, {name: value.detach() * count for name, value in figures.items()}

    def _gaussian(self, latent: Gaussian) -> tuple[Tensor, dict[str, Tensor]]:
        gaussians = latent.mean, latent.log_variance
        kl = penalties.gaussian_kl(*gaussians)
        per_token = self.vib_beta * kl.clamp_min(self.cfg.vib_free_bits).sum()
        correlation = penalties.total_correlation(*gaussians, self.cfg.tc_groups)
        if self.tc_weight:
            per_token = per_token + self.tc_weight * correlation
        return per_token * len(latent.mean), {
            "vib_kl": kl.sum(),
            "total_correlation": correlation,
            "active_units": penalties.active_units(latent.mean),
        }

    def _mixture(self, latent: Mixture) -> tuple[Tensor, dict[str, Tensor]]:
        cosines, distances = penalties.head_pairs(latent.heads)
        printed = self.cfg.heads_penalty == "printed"
        penalty = distances.sum() if printed else penalties.repulsion(cosines)
        uses = {f"head_use_{index}": use for index, use in enumerate(latent.shares.mean(0), 1)}
        return self.heads_weight * penalty, {"head_similarity": cosines.mean(), **uses}
