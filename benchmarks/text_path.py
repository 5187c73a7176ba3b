"""What the text path keeps of paragraphs, Unicode variants, items and tags, and what it costs.

The checks here share no pattern with the product, so that its mistakes cannot hide in them.
"""

import json
import re
import shutil
import statistics
import subprocess
import sys
import time
import unicodedata
from collections import Counter
from pathlib import Path
from random import Random
from xml.etree import ElementTree

from vat_nmt_plugin.corpora.plain import read_lines, write_lines
from vat_nmt_plugin.evaluation.metrics import bleu
from vat_nmt_plugin.pipeline.export import export
from vat_nmt_plugin.pipeline.translate import Translator

from .report import base_parser, command_line, record, timed
from .translation_speed import distinct_rows

ITEM = re.compile(
    r"""https?://[^\s<>"]*[\w/] | \b[\w.+-]+@[\w-]+\.[\w.]*\w | \b\w{2,}\.(?:com|org|net|de)\b
      | </?[A-Za-z][^<>]*> | \{\w*\} | %\d | %[sd]\b | (?:@|(?<!\w)\#)[A-Za-z]\w+
      | \b[A-Za-z]+_\w+ | \b[A-Z]+\d\w* | [\U0001F300-\U0001FAFF]""",
    re.X,
)
DIGITS = re.compile(r"\d+")
SPELT = {
    "0": "zero", "1": "one|first|an?|once|single", "2": "two|second|twice|both|pair|couple",
    "3": "three|third", "4": "four|fourth", "5": "five|fifth", "6": "six|sixth", "7": "seven",
    "8": "eight", "9": "nine", "10": "ten", "11": "eleven", "12": "twelve",
}  # fmt: skip
# Model-written: words and phrases of the captions that have one usual translation.
PHRASES = {
    "Hund": "dog", "Hunde": "dogs", "Frau": "woman", "Mann": "man", "Mädchen": "girl",
    "Kinder": "children", "Straße": "street", "Wasser": "water", "Strand": "beach",
    "Ball": "ball", "Gebäude": "building", "Schnee": "snow", "Gitarre": "guitar", "Hut": "hat",
    "Tisch": "table", "Bank": "bench", "sitzt": "sits", "springt": "jumps", "lächelt": "smiles",
    "roten": "red", "blauen": "blue", "weißen": "white", "schwarzen": "black", "grünen": "green",
    "junger Mann": "young man", "junge Frau": "young woman", "kleines Mädchen": "little girl",
    "blauen Hemd": "blue shirt", "brauner Hund": "brown dog",
    "Gruppe von Menschen": "group of people",
}  # fmt: skip


def caption_pairs(corpora: Path, split: str) -> tuple[list[str], list[str]]:
    sources, references = (
        read_lines(corpora / f"multi30k/task1/{split}.{x}") for x in ("de", "en")
    )
    return list(sources), list(references)


def in_fives(lines: list[str]) -> list[str]:
    return [" ".join(lines[start : start + 5]) for start in range(0, len(lines), 5)]


def unicode_variants(lines: list[str]) -> dict[str, list[str]]:
    return {
        "decomposed": [unicodedata.normalize("NFD", line) for line in lines],
        "soft hyphens": [re.sub(r"(\w{4})(\w{3})", "\\1\xad\\2", line) for line in lines],
        "direction marks": ["\u200e" + line.replace(" ", " \u200f") for line in lines],
        "zero-width spaces": [line.replace("en ", "e\u200bn ") for line in lines],
        "ligatures": [line.replace("fi", "ﬁ").replace("fl", "ﬂ") for line in lines],
    }


def lines_with_items(corpora: Path) -> dict[str, list[str]]:
    dialogues = json.loads((corpora / "domains/chat/test.json").read_bytes()).values()
    turns = [turn for dialogue in dialogues for turn in dialogue]
    memory = ElementTree.parse(corpora / "memories/tmx/test-match-stat-en-ca.tmx")
    texts = {
        "it": read_lines(corpora / "domains/it/test.de"),
        "memories": (" ".join("".join(seg.itertext()).split()) for seg in memory.iter("seg")),
        "chat": (x["source" if x["speaker"] == "customer" else "target"] for x in turns),
        "rocs-mt": read_lines(corpora / "noisy/rocs-mt/RoCS-MT.src.raw-manseg.en"),
    }
    return {
        name: [line for line in dict.fromkeys(lines) if ITEM.search(line) or DIGITS.search(line)]
        for name, lines in texts.items()
    }


def count_items(sources: list[str], outputs: list[str]) -> Counter[str]:
    counts: Counter[str] = Counter(lines=len(sources))
    for source, output in zip(sources, outputs, strict=True):
        for item, wanted in Counter(ITEM.findall(source)).items():
            counts.update(items=wanted, lost=max(wanted - output.count(item), 0))
        ours, theirs = (Counter(DIGITS.findall(ITEM.sub(" ", x))) for x in (source, output))
        missing = [x for x in (ours - theirs).elements() if not is_spelt(x, output)]
        counts.update(items=ours.total(), lost=len(missing))
        counts.update(changed_numbers=bool(missing and theirs - ours))
    return counts


def is_spelt(digits: str, output: str) -> bool:
    return digits in SPELT and bool(re.search(rf"\b({SPELT[digits]})\b", output, re.I))


def tagged_captions(sources: list[str]) -> list[tuple[str, str]]:
    """Captions with a tag round one phrase, and that phrase's translation."""
    rng, cases = Random(1), []
    for source in sources:
        once = [x for x in PHRASES if len(re.findall(rf"(?<![\w-]){x}(?![\w-])", source)) == 1]
        if once:
            phrase = rng.choice(once)
            tagged = re.sub(rf"(?<![\w-]){phrase}(?![\w-])", r"<b>\g<0></b>", source)
            cases.append((tagged, PHRASES[phrase]))
    return cases


def count_tags(wanted: list[str], outputs: list[str]) -> dict[str, int]:
    """Of the outputs that hold the phrase's translation, those with the tags round just that."""
    pairs = zip(wanted, map(str.lower, outputs), strict=True)
    held = [(x, y) for x, y in pairs if re.search(rf"\b{x}\b", re.sub("</?b>", "", y))]
    return {"translated": len(held), "right": sum(f"<b>{x}</b>" in y for x, y in held)}


def quality(run: Path, corpora: Path, split: str, work: Path) -> dict[str, object]:
    translate = Translator(run).translate
    sources, references = caption_pairs(corpora, split)
    items, tagged = lines_with_items(corpora), tagged_captions(sources)
    inputs = {"single": sources, "fives": in_fives(sources), "tags": [x for x, _ in tagged]}
    inputs |= unicode_variants(sources) | items
    outputs = {name: translate(lines) for name, lines in inputs.items()}

    shutil.rmtree(work / "export", ignore_errors=True)
    export(run, work / "export", to="ctranslate2")
    write_lines(work / "all.de", (line for lines in inputs.values() for line in lines))
    exported = [sys.executable, work / "export/translate.py"]
    for name, command in (("ours", command_line("vat-nmt", "translate", run)), ("its", exported)):
        timed([*command, "--input", work / "all.de", "--output", work / f"{name}.en"])
    both = list(zip(read_lines(work / "ours.en"), read_lines(work / "its.en"), strict=True))

    def score(lines: list[str], against: list[str]) -> float:
        return round(bleu(lines, against).score, 2)

    bare = Translator(run, as_is=True).translate
    return {
        "bleu": score(outputs["single"], references),
        "bleu, bare model": score(bare(sources), references),
        "bleu in fives, translated singly": score(
            in_fives(outputs["single"]), in_fives(references)
        ),
        "bleu in fives": score(outputs["fives"], in_fives(references)),
        "bleu in fives, bare model": score(bare(inputs["fives"]), in_fives(references)),
        "unicode variants that differ": {
            name: sum(a != b for a, b in zip(outputs[name], outputs["single"], strict=True))
            for name in unicode_variants([])
        },
        "items": {name: count_items(lines, outputs[name]) for name, lines in items.items()},
        "tags": count_tags([phrase for _, phrase in tagged], outputs["tags"]),
        "export": {"lines": len(both), "different": sum(a != b for a, b in both)},
    }


def speed(run: Path, corpora: Path, work: Path) -> dict[str, object]:
    lines = [source for source, _ in distinct_rows(corpora, 50_000)]
    write_lines(work / "plain.de", lines)
    command = command_line("vat-nmt", "translate", run)
    files = ("--input", work / "plain.de", "--output", work / "plain.en")
    found: dict[str, object] = {
        "50,000 lines": timed([*command, *files]),
        "50,000 lines, bare model": timed([*command, *files, "--as-is"]),
    }
    delays = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in lines[:201]:
            start = time.perf_counter()
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            process.stdout.readline()
            delays.append(round(1000 * (time.perf_counter() - start), 1))
    waits = delays[1:]  # the first includes loading the model
    return found | {"pipe, ms": {"median": statistics.median(waits), "longest": max(waits)}}


def main() -> None:
    parser = base_parser(__doc__, "text_path")
    parser.add_argument("runs", nargs="+", type=Path, help="de-en runs trained on Multi30k")
    parser.add_argument("--only", choices=("quality", "speed"))
    parser.add_argument("--split", default="test_2016_flickr", help="val, for tuning")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for run in args.runs:
        if args.only != "speed":
            record(args.out, run.name, quality(run, args.corpora, args.split, args.work))
        if args.only != "quality":
            record(args.out, f"{run.name}, speed", speed(run, args.corpora, args.work))


if __name__ == "__main__":
    main()
