"""The influence of each source token, summed over the positions of the model's own translation."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import UserError
from ..models.bottleneck_decoder import bottleneck_of
from ..models.passes import Passes
from ..objectives import saliency
from ..objectives.precision import Precision
from ..text.unicode_form import canonical
from .fairseq_decoder import FairseqDecoder
from .loading import load_model
from .search import Search, longest_output
from .stored_model import StoredModel


def translation_influence(stored: StoredModel, sentence: str, parts: int) -> saliency.Influence:
    model, subwords = load_model(stored), stored.subwords
    decoder = FairseqDecoder(model, Search())
    pieces = subwords.encode(canonical(sentence), subwords.src)
    saliency.require_length(len(pieces), min(saliency.MAX_PIECES, decoder.positions - 1))
    if hasattr(model.encoder, "lstm"):
        raise UserError(f"{stored.checkpoint}: saliency needs a Transformer, and this is an LSTM")
    bottleneck = bottleneck_of(model)
    names = saliency.part_names(bottleneck, model.decoder.output_embed_dim, parts)

    net_input = decoder.net_input([pieces])
    output = decoder.generate(net_input, longest_output(len(pieces)))[0][0]["tokens"]
    net_input["prev_output_tokens"] = output.roll(1)[None]  # the end symbol also starts a sentence

    def parts_of(deltas: Tensor) -> list[Tensor]:
        copies = {key: torch.cat([value] * len(deltas)) for key, value in net_input.items()}
        passes = Passes(model, copies, Precision(torch.float32))
        memory = passes.encode(F.pad(deltas, (0, 0, 0, 1)).flatten(0, 1))  # and the end symbol
        return saliency.latent_parts(passes.decode(memory, None), bottleneck, parts)

    values = saliency.influence(parts_of, len(pieces), model.encoder.embed_tokens.embedding_dim)
    translation = subwords.decode(decoder.pieces(output), subwords.tgt)
    return saliency.Influence(translation, pieces, names, values.tolist())
