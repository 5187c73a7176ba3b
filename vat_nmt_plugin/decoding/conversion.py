"""From a loaded fairseq model to CTranslate2's format."""

from pathlib import Path

from ctranslate2.converters.fairseq import set_transformer_decoder, set_transformer_encoder
from ctranslate2.specs import Activation, TransformerSpec
from fairseq.models import FairseqEncoderDecoderModel

from ..models.bottleneck_decoder import bottleneck_of

_ACTIVATIONS = {
    "relu": Activation.RELU,
    "gelu": Activation.GELU,
    "gelu_fast": Activation.GELUTanh,
    "gelu_accurate": Activation.GELUTanh,
    "swish": Activation.SWISH,
}
_UNFOLDABLE = {
    "vib": "its bottleneck's mean comes from an MLP, which does not fold into stock weights",
    "heads": "its heads are mixed anew for each token, which does not fold into stock weights",
}


def bottleneck_obstacle(model: FairseqEncoderDecoderModel) -> str | None:
    bottleneck = bottleneck_of(model)
    return _UNFOLDABLE[bottleneck.kind] if bottleneck else None


def conversion_obstacle(model: FairseqEncoderDecoderModel) -> str | None:
    """Why CTranslate2 would not compute this model. Its own converter lets some of these pass."""
    if hasattr(model.encoder, "lstm"):
        return "CTranslate2 has no LSTM"
    cfg, decoder = model.cfg, model.decoder
    in_use = {
        f"--activation-fn {cfg.activation_fn}": str(cfg.activation_fn) not in _ACTIVATIONS,
        "--no-token-positional-embeddings": cfg.no_token_positional_embeddings,
        "--cross-self-attention": cfg.cross_self_attention,
        "--no-cross-attention": cfg.no_cross_attention,
        "--no-decoder-final-norm": cfg.decoder.normalize_before and decoder.layer_norm is None,
        "--adaptive-softmax-cutoff": decoder.adaptive_softmax,
        "--base-layers": cfg.base_layers,
        "a decoder input or output width of its own": decoder.project_in_dim
        or decoder.project_out_dim,
        "an encoder and a decoder that differ in width, heads or the place of their norms": any(
            getattr(cfg.encoder, name) != getattr(cfg.decoder, name)
            for name in ("embed_dim", "attention_heads", "normalize_before")
        ),
    }
    unsupported = (f"CTranslate2 does not support {what}" for what, used in in_use.items() if used)
    return bottleneck_obstacle(model) or next(unsupported, None)


def write_ctranslate2(
    model: FairseqEncoderDecoderModel, folder: Path, quantization: str | None = None
) -> None:
    cfg = model.cfg
    spec = TransformerSpec.from_config(
        (len(model.encoder.layers), len(model.decoder.layers)),
        cfg.encoder.attention_heads,
        pre_norm=cfg.encoder.normalize_before,
        activation=_ACTIVATIONS[str(cfg.activation_fn)],
        layernorm_embedding=cfg.layernorm_embedding,
    )
    model.requires_grad_(False)
    set_transformer_encoder(spec.encoder, model.encoder)
    set_transformer_decoder(spec.decoder, model.decoder)
    spec.register_source_vocabulary(model.encoder.dictionary.symbols)
    spec.register_target_vocabulary(model.decoder.dictionary.symbols)
    spec.config.decoder_start_token, spec.config.add_source_eos = spec.config.eos_token, True
    spec.validate()
    spec.optimize(quantization)
    spec.save(str(folder))
