"""`robust_transformer`: stock `transformer`'s parameters, trained through the tuned path."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from fairseq.models import transformer as stock
from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from ..errors import refuse
from .bottleneck_decoder import (
    VIB_MEND,
    BottleneckDecoder,
    add_bottleneck_args,
    bottleneck_kind,
    bottleneck_of,
)

_PACKED_FORWARD = ("auto", "on", "off")
_BOTTLENECK_KEYS = "decoder.bottleneck."


@register_model("robust_transformer")
class RobustTransformer(stock.TransformerModel):
    """The stock model with an optional bottleneck. The plugin's criterions train it packed."""

    packed_forward = "auto"
    warm_start: bool | None = None  # set by the trainer: does it load without the optimiser?

    @classmethod
    def build_model(cls, args: Namespace, task: FairseqTask) -> "RobustTransformer":
        model = super().build_model(args, task)
        wanted = getattr(args, "packed_forward", None)
        # Hydra's YAML reads on and off as booleans.
        model.packed_forward = {None: "auto", True: "on", False: "off"}.get(wanted, wanted)
        if model.packed_forward not in _PACKED_FORWARD:
            refuse(f"--packed-forward must be one of {', '.join(_PACKED_FORWARD)}, not {wanted!r}")
        return model

    @classmethod
    def build_decoder(
        cls, args: Namespace, dictionary: Dictionary, embed_tokens: nn.Embedding
    ) -> nn.Module:
        if bottleneck_kind(args) == "none":
            return super().build_decoder(args, dictionary, embed_tokens)
        return BottleneckDecoder(args, dictionary, embed_tokens, args.no_cross_attention)

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        add_bottleneck_args(parser)
        parser.add_argument(
            "--packed-forward",
            choices=_PACKED_FORWARD,
            help="train through the padding-free forward pass; auto (default): on a CPU",
        )

    def forward(self, *args: object, **options: object) -> object:
        """Only other criterions than the plugin's come through here."""
        bottleneck = bottleneck_of(self)
        if self.training and bottleneck and bottleneck.kind == "vib":
            refuse(VIB_MEND)
        return super().forward(*args, **options)

    def load_state_dict(
        self, state_dict: dict[str, Tensor], *args: object, **options: object
    ) -> object:
        """Only a warm start from a plain model may leave the bottleneck as it was built."""
        own, stored = (
            {key: value for key, value in weights.items() if key.startswith(_BOTTLENECK_KEYS)}
            for weights in (self.state_dict(), state_dict)
        )
        if own and not stored and self.warm_start:
            state_dict = {**state_dict, **own}
        elif self.warm_start is not None and _shapes(own) != _shapes(stored):
            refuse(
                "the checkpoint was trained with other --bottleneck flags; repeat them"
                if stored
                else "the checkpoint has no bottleneck, so it cannot be resumed with one; "
                "give it to --finetune-from-model, with a new --save-dir"
            )
        return super().load_state_dict(state_dict, *args, **options)


def _shapes(weights: dict[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {key: tuple(value.shape) for key, value in weights.items()}


def _tiny(args: Namespace) -> None:
    sizes = {"layers": 4, "embed_dim": 128, "ffn_embed_dim": 256, "attention_heads": 4}
    for side in ("encoder", "decoder"):
        for name, size in sizes.items():
            setattr(args, f"{side}_{name}", getattr(args, f"{side}_{name}", size))
    stock.base_architecture(args)


_ARCHITECTURES: dict[str, Callable[[Namespace], None]] = {
    "robust_transformer": stock.base_architecture,
    "robust_transformer_tiny": _tiny,
    "robust_transformer_iwslt": stock.transformer_iwslt_de_en,
    "robust_transformer_base": stock.transformer_wmt_en_de,
    "robust_transformer_big": stock.transformer_vaswani_wmt_en_de_big,
}
for _name, _defaults in _ARCHITECTURES.items():
    register_model_architecture("robust_transformer", _name)(_defaults)
