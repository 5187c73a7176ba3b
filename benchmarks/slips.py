"""How often `prepare` finds a slip of one line, and whether it refuses any sound corpus."""

import glob
import random
import tempfile
from pathlib import Path

from vat_nmt_plugin.corpora.misalignment import misaligned_stretches
from vat_nmt_plugin.corpora.plain import read_parallel
from vat_nmt_plugin.corpora.spool import Spool

from .report import base_parser, record

SLIPS_EACH, NEAR = 5, 50


def plain_corpora(folder: Path):
    for one in sorted([*folder.rglob("*.en"), *folder.rglob("*.es")]):
        for other in sorted(one.parent.glob(f"{glob.escape(one.stem)}.*")):
            is_a_side = len(other.suffix) <= 4 and other.suffix not in (".tsv", ".ids", ".txt")
            if other != one and other.stem == one.stem and is_a_side:
                yield list(read_parallel(other, one)), other.suffix[1:], one.suffix[1:]


def main() -> None:
    args = base_parser(__doc__, "slips").parse_args()
    rng, counts = random.Random(7), dict.fromkeys(("corpora", "refused", "slips", "found"), 0)
    missed_from_the_end = []
    with tempfile.TemporaryDirectory() as scratch:
        for rows, src, tgt in plain_corpora(args.corpora):
            sound = misaligned_stretches(Spool(rows, Path(scratch)), src, tgt)
            counts["corpora"] += 1
            counts["refused"] += any(stretch.is_serious(len(rows)) for stretch in sound)
            for _ in range(SLIPS_EACH):
                place, (sources, targets) = rng.randrange(len(rows)), zip(*rows, strict=True)
                slipped = zip(sources, targets[:place] + targets[place + 1 :], strict=False)
                found = misaligned_stretches(Spool(slipped, Path(scratch)), src, tgt)
                named = [x for x in found if x.is_serious(len(rows))] or found[-1:]
                counts["slips"] += 1
                if named and abs(named[0].start - place) <= NEAR:
                    counts["found"] += 1
                else:
                    missed_from_the_end.append(len(rows) - place)
    record(args.out, "slips", counts | {"missed, lines from the end": sorted(missed_from_the_end)})


if __name__ == "__main__":
    main()
