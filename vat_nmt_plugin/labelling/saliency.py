"""The influence of each token on a classifier's or tagger's latent."""

import torch

from ..objectives import saliency
from ..objectives.precision import Precision
from .batches import net_input_of
from .line_labeller import LineLabeller, normalised
from .passes import LabelPasses


def label_influence(labeller: LineLabeller, sentence: str, parts: int) -> saliency.Influence:
    model, pieces, text = labeller.model, labeller.pieces, normalised(sentence, labeller.scheme)
    saliency.require_length(pieces.count(text))
    encoded = pieces.encode(text, tagging=labeller.scheme.is_tagging)[0]
    names = saliency.part_names(model.bottleneck, model.hidden.out_features, parts)
    passes = LabelPasses(model, net_input_of([encoded], pieces.pad), Precision(torch.float32))
    delta = torch.zeros_like(passes.embeddings("enc"), requires_grad=True)
    latent = saliency.latent_parts(passes.encode(delta), model.bottleneck, parts)
    values = saliency.influence_in_reverse(latent, delta)[:, passes.is_text("enc")]
    tokens = [piece for word in text.split() for piece in pieces.shown(word)][: values.shape[1]]
    (label,) = labeller.label([text])
    return saliency.Influence(label, tokens, names, values.tolist())
