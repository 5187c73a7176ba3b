"""The arguments of the commands that test models."""

from pathlib import Path

from ..choices import HEADS
from ..evaluation.attacks.plan import DEBIAN_WORDNET, METHODS, Attack
from ..evaluation.plan import Evaluation
from ..storage.configs import names
from . import evaluation_commands as commands
from .arguments import (
    LIST,
    Add,
    Command,
    add_cluster,
    add_columns,
    add_decoding,
    add_lexicon,
    default_of,
    positive,
)


def _add_systems(add: Add) -> None:
    add("systems", nargs="+", metavar="[NAME=]RUN", help="runs, checkpoints or other output")
    add("--out", required=True, type=Path, metavar="DIR", help="the folder to write")
    add("--test", **LIST, metavar="[NAME=]P", help="test sets (default: those of the runs' data)")
    add_columns(add)
    add("--keep-seen", action="store_true", help="also score lines that a run was trained on")
    add("--data", type=Path, metavar="DATA", help="take the test sets of this prepared folder")
    add("--development", action="store_true", help="use the development set, for tuning")
    add("--src", metavar="LANG", help="the languages, if no system is a run")
    add("--tgt", metavar="LANG")
    add("--dict", **LIST, type=Path, metavar="FILE", help="of a bare checkpoint: source, target")
    add("--subword-model", type=Path, metavar="FILE", help="its sentencepiece model or BPE codes")
    add("--seed", type=int, metavar="N", help=default_of(Evaluation, "seed"))


def add_evaluation_commands(command: Command) -> None:
    add = command(commands.evaluate)
    _add_systems(add)
    add("--baseline", metavar="NAME", help="default: the one named baseline, or else the first")
    add("--noise", **LIST | {"default": None}, metavar="KIND[:RATE,...]", help="or none")
    add_lexicon(add)
    add("--domain", **LIST, metavar="[NAME=]P", help="further test sets")
    add("--natural", **LIST, metavar="[NAME=]RAW,NORMALISED,REFERENCE", help="naturally noisy text")
    add("--lowercase", action="store_true", help="score without regard to letter case")
    add("--resamples", type=positive, metavar="N", help=default_of(Evaluation, "resamples"))
    add("--cache", type=Path, metavar="DIR", help="of translations (default: the user's cache)")
    add_decoding(add)

    add = command(commands.attack)
    _add_systems(add)
    add("--method", nargs="+", choices=METHODS, help=f"default: {Attack().method[0]}")
    add("--sentences", type=positive, metavar="N", help=default_of(Attack, "sentences"))
    add(
        "--budget", type=float, metavar="R", help=f"share of words ({default_of(Attack, 'budget')})"
    )
    debian = DEBIAN_WORDNET
    add("--wordnet", nargs="?", const=debian, type=Path, metavar="DIR", help=f"as in {debian}")
    add("--synonyms", type=Path, metavar="FILE", help="JSON, or a word and its neighbours per line")
    add("--language-model", metavar="NAME", help="a Hugging Face name or folder, to filter swaps")
    add("--population", type=positive, metavar="N", help=default_of(Attack, "population"))
    add("--generations", type=positive, metavar="N", help=default_of(Attack, "generations"))
    add("--beam", type=positive, metavar="N", help=default_of(Attack, "beam"))

    add = command(commands.saliency)
    add("runs", nargs="+", type=Path, metavar="RUN", help="one run, or two to draw side by side")
    add("sentence", help="the source text, in quotes")
    add("--out", required=True, type=Path, metavar="FILE", help="a .png, .pdf or .svg file")
    add(
        "--parts", type=positive, default=HEADS, metavar="K", help="slices of a model without heads"
    )

    add = command(commands.study)
    add("file", metavar="FILE.yaml", help=f"or one of {', '.join(names('studies'))}")
    add("--out", type=Path, metavar="DIR", help="default: work/ and the file's name")
    add("--data", type=Path, metavar="DATA", help="prepared data, in place of the file's")
    add("--from", **LIST, dest="local", type=Path, metavar="PATH", help="archives or folders")
    add("--seeds", nargs="+", type=int, metavar="N", help="in place of the file's")
    add("--dry-run", action="store_true", help="check the file and list the runs")
    add_cluster(add)
