"""From a run and a sentence to its saliency map."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import UserError
from ..evaluation.heat_map import FORMATS, SaliencyMap, draw_heat_maps
from ..evaluation.saliency import influence, latent_parts
from ..files import atomic, write_json
from ..models.bottleneck_decoder import DEFAULT_HEADS, bottleneck_of
from ..models.passes import Passes
from ..objectives.precision import Precision
from .fairseq_decoder import FairseqDecoder
from .search import Search, longest_output
from .stored_model import StoredModel

MAX_PIECES = 64  # time grows with the square of the length, and a wider figure is unreadable


def saliency_map(run: Path, sentence: str, *, parts: int = DEFAULT_HEADS) -> SaliencyMap:
    """The influence of each source token, summed over the positions of the model's own output."""
    stored = StoredModel.of_run(run)
    decoder = FairseqDecoder(stored, Search())
    model, subwords = decoder.model, stored.subwords
    pieces = subwords.encode(sentence, subwords.src)
    most = min(MAX_PIECES, decoder.positions - 1)
    if not 0 < len(pieces) <= most:
        raise UserError(f"the sentence has {len(pieces)} subwords; saliency takes 1 to {most}")
    if hasattr(model.encoder, "lstm"):
        raise UserError(f"{run}: saliency needs a Transformer, and this is an LSTM")
    bottleneck = bottleneck_of(model)
    has_heads = bottleneck is not None and bottleneck.kind == "heads"
    size = bottleneck.latent if bottleneck else model.decoder.output_embed_dim
    if size % parts and not has_heads:
        raise UserError(f"{run}: --parts {parts} must divide the latent size, {size}")

    net_input = decoder.net_input([pieces])
    output = decoder.search(net_input, longest_output(len(pieces)))[0][0]
    net_input["prev_output_tokens"] = output.roll(1)[None]  # the end symbol also starts a sentence

    def parts_of(deltas: Tensor) -> list[Tensor]:
        copies = {key: torch.cat([value] * len(deltas)) for key, value in net_input.items()}
        passes = Passes(model, copies, Precision(torch.float32))
        memory = passes.encode(F.pad(deltas, (0, 0, 0, 1)).flatten(0, 1))  # and the end symbol
        return latent_parts(passes.decode(memory, None), bottleneck, parts)

    values = influence(parts_of, len(pieces), model.encoder.embed_tokens.embedding_dim)
    names = [f"{'Head' if has_heads else 'Part'} {index + 1}" for index in range(len(values))]
    translation = subwords.decode(decoder.pieces(output), subwords.tgt)
    return SaliencyMap(run.resolve().name, translation, pieces, names, values.tolist())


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
