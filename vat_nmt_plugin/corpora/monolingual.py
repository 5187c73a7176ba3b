"""Choosing the monolingual lines to back-translate, and cutting them into shards."""

import random
import re
import shutil
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from ..errors import UserError
from ..storage.data_folder import DataFolder
from ..storage.files import atomic, stored_lines
from ..storage.manifests import Backtranslation
from ..text.unicode_form import canonical
from .cleaning import fingerprint
from .plain import read_lines, write_lines

_CAMPAIGN_MARKUP = re.compile(r"\s*<(?:seg\s+id\s*=|talkid>)", re.I)
_LONGEST_LINE = 4000  # characters; no line beyond this could pass the limit on subwords


def write_shards(
    data: DataFolder, mono: Sequence[Path], plan: Backtranslation, shards: Path
) -> dict[str, int]:
    """Choose the monolingual lines; return how many were used, and dropped for each reason."""
    known = {fingerprint(row[1]): "in_training" for row in data.real_pairs()}
    real = data.real_pair_count() * plan.upsample
    for line in chain.from_iterable(data.held_out_rows()):
        known[fingerprint(canonical(line))] = "in_held_out"
    dropped = dict.fromkeys(("empty", "too_long", "in_training", "in_held_out", "duplicate"), 0)

    def usable() -> Iterator[str]:
        for line in chain.from_iterable(map(_plain_lines, mono)):
            key = fingerprint(line)
            if not line.strip() or len(line) > _LONGEST_LINE:
                dropped["too_long" if line.strip() else "empty"] += 1
            elif key in known:
                dropped[known[key]] += 1
            else:
                known[key] = "duplicate"
                yield line

    with atomic(shards) as draft:
        draft.mkdir()
        available = write_lines(draft / "usable", usable())
        wanted = available if plan.ratio is None else round(plan.ratio * real)
        if not 0 < wanted <= available:
            reasons = ", ".join(f"{reason} {count:,}" for reason, count in dropped.items() if count)
            need = f"--ratio {plan.ratio:g} needs {wanted:,}" if plan.ratio else "one is needed"
            raise UserError(
                f"{mono[0]}: {available:,} usable lines, but {need} (dropped: {reasons or 0})"
            )
        chosen = _sample(
            stored_lines(draft / "usable"), available, wanted, random.Random(plan.seed)
        )
        for index in range(-(-wanted // plan.shard_lines)):
            write_lines(draft / f"{index:06}.target", islice(chosen, plan.shard_lines))
        (draft / "usable").unlink()
        shutil.rmtree(shards, ignore_errors=True)  # of a run killed before it could record them
    return {"used": wanted, "beyond_ratio": available - wanted, **dropped}


def _plain_lines(path: Path) -> Iterator[str]:
    """Markup would be translated too, and would hide test sentences from the filter."""
    for number, line in enumerate(read_lines(path), 1):
        if _CAMPAIGN_MARKUP.match(line):
            raise UserError(f"{path}:{number}: is markup; --mono takes plain text only")
        yield canonical(line)


def _sample(lines: Iterator[str], available: int, wanted: int, rng: random.Random) -> Iterator[str]:
    """Exactly `wanted` of the lines, each as likely as any other, in order and in one pass."""
    for seen, line in enumerate(lines):
        if rng.random() * (available - seen) < wanted:
            wanted -= 1
            yield line
