"""The Transformer decoder with a bottleneck before its output projection, and the model flags."""

from argparse import ArgumentParser, Namespace
from typing import Any

from fairseq.models import BaseFairseqModel
from fairseq.models.transformer import TransformerDecoder
from torch import Tensor

from ..choices import HEADS
from ..errors import refuse
from ..objectives.bottlenecks import KINDS, Bottleneck, HeadsBottleneck, VariationalBottleneck

VIB_MEND = (
    "--bottleneck vib would be trained without its penalty; "
    "use --criterion vib_tc_label_smoothed_cross_entropy"
)


def add_bottleneck_args(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--bottleneck", choices=KINDS, help="on the last state (default: none)")
    add("--bottleneck-heads", type=int, metavar="K", help=f"default: {HEADS}")
    add("--bottleneck-dim", type=int, metavar="N", help="latent size (default: the model's width)")


def bottleneck_kind(args: Namespace) -> str:
    """The checked value of --bottleneck. Checkpoints from before that flag have none."""
    kind = getattr(args, "bottleneck", None) or "none"
    if kind not in KINDS:
        refuse(f"--bottleneck must be one of {', '.join(KINDS)}, not {kind!r}")
    for name, kinds, least in (("heads", ("heads",), 2), ("dim", ("vib", "heads"), 1)):
        if (value := getattr(args, f"bottleneck_{name}", None)) is None:
            continue
        if kind not in kinds:
            hint = "; VIB's groups are set by --tc-groups" if kind == "vib" else ""
            refuse(f"--bottleneck-{name} needs --bottleneck {' or '.join(kinds)}{hint}")
        if value < least:
            refuse(f"--bottleneck-{name} must be at least {least}, not {value}")
    return kind


def build_bottleneck(args: Namespace, width: int) -> Bottleneck | None:
    kind, latent = bottleneck_kind(args), getattr(args, "bottleneck_dim", None)
    if kind == "heads":
        heads = getattr(args, "bottleneck_heads", None) or HEADS
        return HeadsBottleneck(width, heads, latent)
    return VariationalBottleneck(width, latent) if kind == "vib" else None


class BottleneckDecoder(TransformerDecoder):
    """The bottleneck reads one position at a time, so incremental decoding needs no new state."""

    def __init__(self, args: Namespace, *others: object, **options: object) -> None:
        super().__init__(args, *others, **options)
        self.bottleneck: Any = build_bottleneck(args, self.output_embed_dim)

    def output_layer(self, features: Tensor) -> Tensor:
        return super().output_layer(self.bottleneck(features))


def bottleneck_of(model: BaseFairseqModel) -> Bottleneck | None:
    return getattr(getattr(model, "decoder", model), "bottleneck", None)
