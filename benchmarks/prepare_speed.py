"""Times `vat-nmt prepare` beside the usual chain and beside bare sentencepiece."""

import os
import random
import shlex
import shutil
import sys
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

from vat_nmt_plugin.corpora.plain import read_parallel

from .report import base_parser, command_line, record, timed

REAL = [
    *("multi30k/task1/train", "iwslt/2016/train-sample/train.de-en", "domains/tatoeba/test.de-en"),
    *(f"wmt/news-2009-2012/newstest{year}" for year in range(2009, 2013)),
    *(f"domains/{name}/dev" for name in ("it", "koran", "medical")),
]
LANGS, VOCABULARY, CORES = ("de", "en"), 8000, os.cpu_count()
PARTS = ("ours", "ours, subword-nmt", "sentencepiece", "chain", "tmx")


def write_corpus(corpora: Path, prefix: Path, pairs: int) -> None:
    """Distinct pairs, each made of two real ones."""
    rows = (read_parallel(*(corpora / f"{name}.{x}" for x in LANGS)) for name in REAL)
    real = list(dict.fromkeys(row for part in rows for row in part if all(row)))
    numbers = random.Random(1).sample(range(len(real) ** 2), pairs)
    for side, lang in enumerate(LANGS):
        with Path(f"{prefix}.{lang}").open("w", encoding="utf-8") as file:
            for first, second in (divmod(number, len(real)) for number in numbers):
                file.write(f"{real[first][side]} {real[second][side]}\n")


def bare_sentencepiece(prefix: str, out: str) -> None:
    """Training and encoding with the product's settings, on all cores. Nothing is written."""
    import sentencepiece

    files = [f"{prefix}.{lang}" for lang in LANGS]
    sentencepiece.SentencePieceTrainer.train(
        input=files, model_prefix=out, model_type="bpe", vocab_size=VOCABULARY, num_threads=CORES,
        normalization_rule_name="identity", byte_fallback=True, character_coverage=0.9999,
    )  # fmt: skip
    model = sentencepiece.SentencePieceProcessor(f"{out}.model")
    for file in files:
        with Path(file).open(encoding="utf-8", newline="\n") as lines:
            while batch := list(islice(lines, 20_000)):
                model.encode(batch, num_threads=CORES)


def usual_chain(prefix: Path, out: Path) -> dict[str, float]:
    """Every step uses all cores: the two languages side by side, or the tool's own workers."""
    tools, raw, to = Path(sys.executable).parent, shlex.quote(str(prefix)), shlex.quote(str(out))
    moses, bpe, share = tools / "sacremoses", tools / "subword-nmt", max((CORES or 2) // 2, 1)
    steps = {
        "sacremoses": [
            f"{moses} -q -l {x} -j {share} tokenize -x <{raw}.{x} >{to}/tok.{x}" for x in LANGS
        ],
        "learn-bpe": [
            f"cat {to}/tok.* >{to}/both && {bpe} learn-bpe -s {VOCABULARY} "
            f"--num-workers {CORES} -i {to}/both -o {to}/codes"
        ],
        "apply-bpe": [
            f"{bpe} apply-bpe --num-workers {share} -c {to}/codes -i {to}/tok.{x} -o {to}/bpe.{x}"
            for x in LANGS
        ],
        "fairseq-preprocess": [
            command_line(
                "fairseq-preprocess",
                "-s",
                "de",
                "-t",
                "en",
                "--trainpref",
                out / "bpe",
                "--destdir",
                out / "bin",
                "--joined-dictionary",
                "--workers",
                CORES,
            )
        ],
    }
    seconds = {name: timed(*commands)["seconds"] for name, commands in steps.items()}
    return {"seconds": round(sum(seconds.values()), 2), **seconds}


def large_memory(prefix: Path, out: Path) -> dict:
    """The same pairs as a TMX file with a tool's usual metadata, and no development set."""
    memory = out / "memory.tmx"
    facts = 'creationdate="20240101T120000Z" creationid="translator" changeid="reviewer"'
    note = f'<prop type="x-context">{"0123456789abcdef" * 12}</prop>'
    with memory.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0"?>\n<tmx version="1.4"><header/><body>\n')
        for row in read_parallel(*(Path(f"{prefix}.{lang}") for lang in LANGS)):
            sides = (
                f'<tuv xml:lang="{lang}" {facts}>{note}<seg>{escape(text)}</seg></tuv>'
                for lang, text in zip(LANGS, row, strict=True)
            )
            file.write(f"<tu {facts}>{''.join(sides)}</tu>\n")
        file.write("</body></tmx>\n")
    flags = ("--src", "de", "--tgt", "en", "--train", memory, "--out", out / "data")
    size = {"gigabytes": round(memory.stat().st_size / 1e9, 2)}
    return timed(command_line("vat-nmt", "prepare", *flags)) | size


def main() -> None:
    parser = base_parser(__doc__, "prepare_speed")
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    prefix, out = args.work / f"joined-{args.pairs}", args.work / f"out-{os.getpid()}"
    args.work.mkdir(parents=True, exist_ok=True)
    if not Path(f"{prefix}.en").exists():
        write_corpus(args.corpora, prefix, args.pairs)
    for part in args.parts:
        out.mkdir()
        if part == "chain":
            result = usual_chain(prefix, out)
        elif part == "tmx":
            result = large_memory(prefix, out)
        elif part == "sentencepiece":
            result = timed(
                [sys.executable, "-c", _calling("bare_sentencepiece", str(prefix), str(out / "m"))]
            )
        else:
            kind = "subword-nmt" if "nmt" in part else "sentencepiece"
            sets = ("--train", prefix, "--valid", args.corpora / "multi30k/task1/val")
            # The chain that subword-nmt is compared with does nothing about case.
            flags = (
                "--subwords",
                kind,
                "--vocab-size",
                VOCABULARY,
                "--case",
                "keep" if "nmt" in part else "markers",
            )
            languages = ("--src", "de", "--tgt", "en")
            result = timed(
                command_line("vat-nmt", "prepare", *languages, *sets, *flags, "--out", out)
            )
        shutil.rmtree(out)
        record(args.out, f"{args.pairs} pairs: {part}", result)


def _calling(function: str, *arguments: object) -> str:
    return (
        f"from pathlib import *; from benchmarks.prepare_speed import *; {function}(*{arguments!r})"
    )


if __name__ == "__main__":
    main()
