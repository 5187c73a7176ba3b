"""What a bottleneck adds to an update and to decoding, at the iwslt size."""

import shlex
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
from fairseq.sequence_generator import SequenceGenerator

from .report import base_parser, record
from .training_speed import prepared_data
from .updates import COMMON, OURS, collated, size_flags, warm_trainer

BOTTLENECK = "--criterion vib_tc_label_smoothed_cross_entropy --bottleneck"
METHODS = {"plain": "--vat-weight 0", "vib-tc": f"{BOTTLENECK} vib", "heads": f"{BOTTLENECK} heads"}
OUTPUT_PIECES = 15


def ratios(jobs: dict[str, Callable[[], object]], rounds: int) -> dict[str, object]:
    """The methods take turns, so that a drifting machine slows them all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    by_round = {n: [a / b for a, b in zip(seconds[n], seconds["plain"], strict=True)] for n in jobs}
    medians = {name: round(statistics.median(by_round[name]), 3) for name in list(jobs)[1:]}
    return {
        "plain_seconds": round(statistics.median(seconds["plain"]), 3),
        "rounds": rounds,
        **medians,
    }


def main() -> None:
    parser = base_parser(__doc__, "bottleneck_speed", work="training_speed")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    data = prepared_data(args.corpora, args.work, "short", 8000)
    common = f"{COMMON} --cpu {size_flags('iwslt')} --max-tokens 2048 {OURS}"
    built = {
        n: warm_trainer([str(data), *shlex.split(f"{common} {x}")], 1) for n, x in METHODS.items()
    }
    batch = collated(built["plain"][0], built["plain"][1][0])
    updates = {name: partial(trainer.train_step, [batch]) for name, (trainer, _) in built.items()}
    record(args.out, "update", ratios(updates, args.rounds))

    for sentences, rounds in ((32, args.rounds), (1, 4 * args.rounds)):
        sample = {
            "net_input": {key: value[:sentences] for key, value in batch["net_input"].items()}
        }
        decodings = {}
        for name, (trainer, _) in built.items():
            # Untrained models, held to one length so that all take the same number of steps.
            lengths = {"min_len": OUTPUT_PIECES, "max_len_b": OUTPUT_PIECES}
            generator = SequenceGenerator([trainer.model], trainer.task.tgt_dict, 5, **lengths)
            decodings[name] = partial(generator.generate, None, sample)
        with torch.inference_mode():
            record(args.out, f"decoding {sentences}", ratios(decodings, rounds))


if __name__ == "__main__":
    main()
