"""From runs and a sentence to their saliency maps."""

from collections.abc import Sequence
from pathlib import Path

from ..choices import HEADS
from ..decoding.opening import open_run
from ..errors import UserError
from ..evaluation.heat_map import FORMATS, SaliencyMap, draw_heat_maps
from ..storage.files import atomic, write_text
from ..storage.own_files import begins_with_key
from ..storage.records import as_json


def saliency_map(run: Path, sentence: str, *, parts: int = HEADS) -> SaliencyMap:
    return SaliencyMap(run.resolve().name, *open_run(run).influence(sentence, parts))


def write_saliency(
    runs: Sequence[Path], sentence: str, out: Path, *, parts: int = HEADS
) -> list[SaliencyMap]:
    """Write the figure to `out`, and its numbers beside it as JSON."""
    file_format, numbers = out.suffix[1:].lower(), out.with_suffix(".json")
    if file_format not in FORMATS:
        raise UserError(f"{out}: the name must end in .{', .'.join(FORMATS)}")
    if len(runs) > 2:
        raise UserError("saliency takes one or two runs, then the sentence in quotes")
    is_own = begins_with_key(numbers, "sentence") and b'\n  "maps": [' in numbers.read_bytes()
    if numbers.exists() and not is_own:
        raise UserError(f"{numbers}: was not written by this command; choose another --out")
    maps = [saliency_map(run, sentence, parts=parts) for run in runs]
    with atomic(out) as draft:
        draw_heat_maps(maps, draft, file_format)
        write_text(numbers, as_json({"sentence": sentence, "maps": maps}))
    return maps
