"""From a run and a sentence to its saliency map."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from ..decoding.open_model import FairseqDecoder
from ..decoding.search import Search, longest_output
from ..decoding.stored_model import StoredLabeller, open_run
from ..errors import UserError
from ..evaluation.heat_map import FORMATS, SaliencyMap, draw_heat_maps
from ..evaluation.saliency import influence, influence_in_reverse, latent_parts
from ..labelling.batches import net_input_of
from ..labelling.passes import LabelPasses
from ..models.bottleneck_decoder import DEFAULT_HEADS, bottleneck_of
from ..models.passes import Passes
from ..objectives.bottlenecks import Bottleneck, HeadsBottleneck
from ..objectives.precision import Precision
from ..storage.files import atomic, write_json
from .label import Predictor, normalised

MAX_PIECES = 64  # time grows with the square of the length, and a wider figure is unreadable


def saliency_map(run: Path, sentence: str, *, parts: int = DEFAULT_HEADS) -> SaliencyMap:
    """The influence of each source token, summed over the positions of the model's own output."""
    if isinstance(stored := open_run(run), StoredLabeller):
        return _of_labeller(stored, sentence, parts)
    decoder = FairseqDecoder(stored, Search())
    model, subwords = decoder.model, stored.subwords
    pieces = subwords.encode(sentence, subwords.src)
    _require_length(len(pieces), min(MAX_PIECES, decoder.positions - 1))
    if hasattr(model.encoder, "lstm"):
        raise UserError(f"{run}: saliency needs a Transformer, and this is an LSTM")
    bottleneck = bottleneck_of(model)
    names = _part_names(run, bottleneck, model.decoder.output_embed_dim, parts)

    net_input = decoder.net_input([pieces])
    output = decoder.search(net_input, longest_output(len(pieces)))[0][0]
    net_input["prev_output_tokens"] = output.roll(1)[None]  # the end symbol also starts a sentence

    def parts_of(deltas: Tensor) -> list[Tensor]:
        copies = {key: torch.cat([value] * len(deltas)) for key, value in net_input.items()}
        passes = Passes(model, copies, Precision(torch.float32))
        memory = passes.encode(F.pad(deltas, (0, 0, 0, 1)).flatten(0, 1))  # and the end symbol
        return latent_parts(passes.decode(memory, None), bottleneck, parts)

    values = influence(parts_of, len(pieces), model.encoder.embed_tokens.embedding_dim)
    translation = subwords.decode(decoder.pieces(output), subwords.tgt)
    return SaliencyMap(run.resolve().name, translation, pieces, names, values.tolist())


def _of_labeller(stored: StoredLabeller, sentence: str, parts: int) -> SaliencyMap:
    predictor, run = Predictor(stored), stored.run.path
    model, pieces, text = predictor.model, predictor.pieces, normalised(sentence, stored.scheme)
    _require_length(pieces.count(text), MAX_PIECES)
    encoded = pieces.encode(text, tagging=stored.scheme.is_tagging)[0]
    names = _part_names(run, model.bottleneck, model.hidden.out_features, parts)
    passes = LabelPasses(model, net_input_of([encoded], pieces.pad), Precision(torch.float32))
    delta = torch.zeros_like(passes.embeddings("enc"), requires_grad=True)
    latent = latent_parts(passes.encode(delta), model.bottleneck, parts)
    values = influence_in_reverse(latent, delta)[:, passes.is_text("enc")]
    tokens = [piece for word in text.split() for piece in pieces.shown(word)][: values.shape[1]]
    (label,) = predictor.label([text])
    return SaliencyMap(run.resolve().name, label, tokens, names, values.tolist())


def _require_length(count: int, most: int) -> None:
    if not 0 < count <= most:
        raise UserError(f"the sentence has {count} subwords; saliency takes 1 to {most}")


def _part_names(run: Path, bottleneck: Bottleneck | None, width: int, parts: int) -> list[str]:
    if isinstance(bottleneck, HeadsBottleneck):
        heads = bottleneck.views.out_features // bottleneck.latent
        return [f"Head {index + 1}" for index in range(heads)]
    if (size := bottleneck.latent if bottleneck else width) % parts:
        raise UserError(f"{run}: --parts {parts} must divide the latent size, {size}")
    return [f"Part {index + 1}" for index in range(parts)]


def write_saliency(
    runs: Sequence[Path], sentence: str, out: Path, *, parts: int = DEFAULT_HEADS
) -> list[SaliencyMap]:
    """Write the figure to `out`, and its numbers beside it as JSON."""
    if (file_format := out.suffix[1:].lower()) not in FORMATS:
        raise UserError(f"{out}: the name must end in .{', .'.join(FORMATS)}")
    if len(runs) > 2:
        raise UserError("saliency takes one or two runs, then the sentence in quotes")
    maps = [saliency_map(run, sentence, parts=parts) for run in runs]
    with atomic(out) as draft:
        draw_heat_maps(maps, draft, file_format)
        write_json(out.with_suffix(".json"), {"sentence": sentence, "maps": [*map(asdict, maps)]})
    return maps
