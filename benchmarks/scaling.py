"""Runs every command on an input and on ten times as much, as whole processes."""

import shlex
import tempfile
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from tests.processes import TOY_FLAGS
from vat_nmt_plugin.corpora.plain import read_lines, write_lines

from .quality import Experiment
from .report import base_parser, command_line, print_table, record, timed


def jobs(experiment: Experiment, corpora: Path, scratch: Path) -> dict[str, Callable[[int], str]]:
    """For each command and its usual input: the shell command for a multiple of that."""
    task1, run, reverse = corpora / "multi30k/task1", experiment.baseline(1), experiment.reverse()
    descriptions = {
        lang: [
            x
            for n in range(1, 6)
            for x in read_lines(corpora / f"multi30k/task2/train.{n}.{lang}.gz")
        ]
        for lang in ("de", "en")
    }

    def text(count: int) -> Path:
        """Distinct descriptions of the same images in both languages."""
        for lang, lines in descriptions.items():
            write_lines(scratch / f"{count}.{lang}", islice(cycle(reversed(lines)), count))
        return scratch / str(count)

    def ours(command: str, *arguments: object, out: int | None = None) -> str:
        place = ("--out", scratch / f"{command}-{out}") if out else ()
        return shlex.join(command_line("vat-nmt", command, *arguments, *place))

    def small_data() -> Path:
        data = scratch / "study-data"
        timed(
            ours(
                "prepare",
                *languages,
                "--train",
                text(2000),
                "--valid",
                text(20),
                "--vocab-size",
                500,
                "--out",
                data,
            )
        )
        return data

    def study(runs: int) -> str:
        evaluation = f"noise: [none], beam: 1, test: [{text(20)}]"
        (scratch / "study.yaml").write_text(f"evaluate: {{{evaluation}}}")
        seeds = ("--seeds", *range(runs), "--jobs", 2)
        return ours(
            "study", scratch / "study.yaml", "--data", small_data(), *TOY_FLAGS, *seeds, out=runs
        )

    def export(layers: int) -> str:
        model, depth = scratch / f"layers-{layers}", 4 * layers
        flags = ("--encoder-layers", depth, "--decoder-layers", depth, "--batch-size", 8)
        flags += ("--max-update", 1, "--warmup-updates", 0, "--recipe", "baseline")
        timed(ours("train", small_data(), *flags, "--out", model))
        return ours("export", model, "--to", "ctranslate2", out=layers)

    languages, words = ("--src", "de", "--tgt", "en"), "Ein Hund läuft .".split()  # noqa: SIM905
    cache = ("--cache", scratch / "cache", "--noise", "typo")
    return {
        "prepare, 10,000 pairs": lambda n: ours(
            "prepare", *languages, "--train", text(10_000 * n), "--valid", text(20), out=n
        ),
        "train for 10 updates, on those pairs": lambda n: ours(
            "train", scratch / f"prepare-{n}", "--max-update", 10, "--warmup-updates", 2, out=n
        ),
        "translate, 500 lines": lambda n: f"{ours('translate', run.path)} <{text(500 * n)}.de",
        "noise, 30,000 lines": lambda n: (
            f"{ours('noise', '--kind', 'typo')} <{text(30_000 * n)}.de >/dev/null"
        ),
        "evaluate, 200 sentences": lambda n: ours(
            "evaluate", run.path, "--test", text(200 * n), *cache, out=n
        ),
        "backtranslate, 500 lines": lambda n: ours(
            *("backtranslate", experiment.data.path, "--model", reverse.path),
            *("--mono", f"{text(500 * n)}.en"),
            out=n,
        ),
        "attack, 20 sentences": lambda n: ours(
            *("attack", reverse.path, "--test", task1 / "val", "--sentences", 20 * n),
            *("--synonyms", corpora / "classify/synonyms"),
            out=n,
        ),
        "saliency, 4 words": lambda n: ours(
            "saliency", run.path, " ".join(words * n), "--out", scratch / "map.png"
        ),
        "study, 1 toy run": study,
        "export, 4 + 4 layers": export,
    }


def main() -> None:
    parser = base_parser(__doc__, "scaling", work="quality")
    parser.add_argument("--only", nargs="+", default=[""], metavar="COMMAND")
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, job in jobs(Experiment(args), args.corpora, Path(scratch)).items():
            if not name.startswith(tuple(args.only)):
                continue
            usual, tenfold = timed(job(1)), timed(job(10))
            record(args.out, name, {"usual": usual, "tenfold": tenfold})
            rows.append([name, *(f"{usual[key]:g} → {tenfold[key]:g}" for key in usual)])
    print_table(["Command and usual input", "Seconds", "Peak MiB"], rows)


if __name__ == "__main__":
    main()
