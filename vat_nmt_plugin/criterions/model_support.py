"""Which models the criterions can train, and through which forward pass."""

from collections.abc import Callable
from typing import TypeVar

from fairseq.models import BaseFairseqModel
from fairseq.models.lstm import LSTMModel
from fairseq.models.transformer import TransformerModel, TransformerModelBase
from torch.nn import Module

from ..errors import refuse
from ..models.packed_passes import PackedPasses, packing_obstacle
from ..models.passes import Passes
from ..models.robust_transformer import RobustTransformer

Result = TypeVar("Result")

# Exact types: a subclass may do more in `forward` than encode and decode, and would lose it.
_SUPPORTED = (RobustTransformer, TransformerModel, TransformerModelBase, LSTMModel)


def unwrap(model: Module) -> BaseFairseqModel:
    """The model inside fairseq's data-parallel wrappers."""
    while not isinstance(model, BaseFairseqModel):
        model = model.module  # type: ignore[assignment]
    return model


def call_through_wrappers(model: Module, job: Callable[[], Result]) -> Result:
    """Run `job` as the model's `forward`, so that DistributedDataParallel sees a single pass.

    Calling the encoder or decoder past the wrapper would leave the ranks' gradients unreduced.
    """
    inner = unwrap(model)
    inner.forward = lambda _placeholder: job()
    try:
        return model(None)
    finally:
        del inner.forward


def choose_passes(model: BaseFairseqModel, *, searches: bool) -> tuple[type[Passes], str]:
    """Return the forward pass for this model and a description of it, or refuse the model."""
    if own_passes := getattr(type(model), "PASSES", None):
        return own_passes, "its own modules"
    if type(model) not in _SUPPORTED:
        refuse(
            f"this criterion trains --arch robust_transformer*, transformer*, lstm* and labeller, "
            f"not {type(model).__name__}"
        )
    if model.decoder.adaptive_softmax is not None:
        refuse("--adaptive-softmax-cutoff cannot be used: this criterion needs a full softmax")
    if searches and not isinstance(model, LSTMModel) and model.cfg.checkpoint_activations:
        refuse(
            "--checkpoint-activations and --offload-activations cannot be used with a "
            "perturbation search; lower --max-tokens and raise --update-freq instead"
        )
    if isinstance(model, LSTMModel):
        return Passes, "stock modules"
    wanted, obstacle = getattr(model, "packed_forward", "auto"), packing_obstacle(model)
    if wanted == "on" and obstacle:
        refuse(f"--packed-forward on cannot be combined with {obstacle}")
    if obstacle:
        return Passes, f"stock modules, because of {obstacle}"
    if wanted == "on" or (wanted == "auto" and model.decoder.embed_tokens.weight.is_cpu):
        return PackedPasses, "the packed forward pass"
    return Passes, f"stock modules, because of --packed-forward {wanted}"
