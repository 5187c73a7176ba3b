"""The arguments of `noise`, and what it prints."""

import sys
from argparse import Namespace

from ..choices import SEED
from ..corpora.plain import decode_lines
from ..corpora.word_lists import read_word_lists
from ..text.noise import KINDS, Noise
from .arguments import Command, add_lexicon


def add_noise_command(command: Command) -> None:
    add = command(noise)
    add("--kind", required=True, choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    add("--rate", type=float, metavar="R", help="share of words (default: by the kind)")
    add("--lang", default="en", help="for keyboards and letters (default: %(default)s)")
    add_lexicon(add)
    add("--seed", type=int, default=SEED, metavar="N", help="default: %(default)s")


def noise(args: Namespace) -> None:
    """Add noise to standard input, line for line."""
    lexicon = read_word_lists(args.lexicon) if args.lexicon else None
    noised = Noise(args.kind, args.rate, seed=args.seed, lang=args.lang, lexicon=lexicon)
    lines = noised.apply(decode_lines(sys.stdin.buffer, "standard input"))
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
    sys.stdout.buffer.flush()
    done = noised.changes
    print(
        f"{args.kind}: changed {done.changed_words:,} of {done.words:,} words, "
        f"in {done.changed_lines:,} of {done.lines:,} lines",
        file=sys.stderr,
    )
