"""The default report's BLEU for runs that were trained with default flags."""

from pathlib import Path

import vat_nmt_plugin as vat

from .report import base_parser, record


def main() -> None:
    parser = base_parser(__doc__, "default_runs")
    parser.add_argument("runs", nargs="+", type=Path)
    args = parser.parse_args()
    test = args.corpora / "multi30k/task1/test_2016_flickr"
    results = vat.evaluate(args.runs, test=test, keep_seen=True, out=args.work)
    for system, found in results.systems.items():
        scores = {name: round(results.score(system, name), 2) for name in found.conditions}
        record(args.out, system, scores)


if __name__ == "__main__":
    main()
