"""The papers' comparisons at a size for one CPU core, and all of Multi30k, by `vat-nmt study`.

Resumable: finished runs are kept. All text is lower-cased.
"""

import json
from argparse import Namespace
from itertools import islice
from pathlib import Path

from vat_nmt_plugin.corpora.plain import read_lines, write_lines
from vat_nmt_plugin.evaluation.attacks.candidates import word_candidates
from vat_nmt_plugin.evaluation.attacks.plan import DEBIAN_WORDNET
from vat_nmt_plugin.evaluation.attacks.wordnet import wordnet_synonyms
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.storage.files import write_json
from vat_nmt_plugin.text.augmentation import TRAINING_NOISE
from vat_nmt_plugin.text.words import Sentence
from vat_nmt_plugin.training.study_plan import read_study

from .quality import call
from .report import base_parser, print_table, record

STUDIES = Path(__file__).parent / "studies"
SMALL = 4000  # pairs
# Each part's study, its data, and the folder of its runs.
PARTS = {
    "transformer": ("sides-transformer", "en-de", "transformer"),
    "headline": ("headline", "en-de", "transformer"),
    "french": ("headline", "fr-en", "transformer"),
    "lstm": ("sides-lstm", "en-de", "lstm"),
    "domains": ("domains", "ted", "bottlenecks"),
    "domains-adam": ("domains-adam", "ted", "adam"),
    "full": ("full", "multi30k", "full"),
}


def head(args: Namespace, name: str, files: dict[str, Path], lines: int) -> Path:
    for lang, file in files.items():
        write_lines(args.work / f"{name}.{lang}", islice(read_lines(file), lines))
    return args.work / name


def prepared(args: Namespace, name: str) -> Path:
    out, captions = args.work / name, args.corpora / "multi30k/task1"
    src, tgt = {"ted": "de-en", "multi30k": "en-de"}.get(name, name).split("-")
    train, valid, tests = captions / "train", captions / "val", [captions / "test_2016_flickr"]
    if name == "ted":
        talks = args.corpora / "iwslt/2016"
        train, valid = talks / "train-sample/train.de-en", talks / "de-en/IWSLT16.TED.dev2010.de-en"
        others = {"news": "wmt/plain/newstest2014.en-de", "tatoeba": "domains/tatoeba/test.de-en"}
        tests = [talks / "de-en/IWSLT16.TED.tst2013.de-en"] + [
            head(args, domain, {x: args.corpora / f"{prefix}.{x}" for x in (src, tgt)}, 1000)
            for domain, prefix in others.items()
        ]
    elif name != "multi30k":
        train = head(args, "train", {x: captions / f"train.{x}" for x in (src, tgt)}, SMALL)
    size = {"ted": 3000, "multi30k": 5000}.get(name, 2000)
    call(
        *("vat-nmt", "prepare", "--src", src, "--tgt", tgt, "--case", "lower", "--out", out),
        *("--train", train, "--valid", valid, "--test", *tests, "--vocab-size", size),
    )
    return out


def summary(report: Path) -> dict:
    results = json.loads((report / "results.json").read_bytes())

    def figures(row: dict) -> dict:
        bleu = row["bleu"]
        found = {"bleu": bleu["score"], "sd": bleu.get("sd"), "chrf": row["chrf"]["score"]}
        found |= {"p": bleu.get("versus", {}).get("p")}
        found |= {"tokenized": row.get("tokenized_lowercase_bleu")}
        return {key: round(value, 3) for key, value in found.items() if value is not None}

    return {
        name: {condition: figures(row) for condition, row in system["conditions"].items()}
        for name, system in results["systems"].items()
    }


def on_synonyms(data: DataFolder, runs: Path) -> Path:
    """`robust` again for its last fifth, with the swaps that the attack can make as more noise."""
    neighbours, lexicon = wordnet_synonyms(DEBIAN_WORDNET), runs / "synonyms.json"
    words = {x.lower() for line in data.lines("train", "en") for x in Sentence.of(line).words}
    swaps = {x: word_candidates(Sentence.of(x), neighbours).get(0, []) for x in sorted(words)}
    write_json(lexicon, swaps)
    (trunk,) = (runs / "robust/seed-1/checkpoints").glob("checkpoint_*_4000.pt")
    call(
        *("vat-nmt", "train", data.path, "--out", out := runs / "synonyms/seed-1"),
        *read_study(str(STUDIES / "full.yaml"), data.path).variants[1].flags,
        *("--source-noise", f"natural:0.3:0.75,{TRAINING_NOISE}", "--noise-lexicon", lexicon),
        *("--continue-once", trunk),
    )
    return out


def under_stress(args: Namespace, runs: Path) -> dict:
    """Natural noise, unseen noise and PWWS, for the models of all of Multi30k."""
    systems = [f"{name}={runs / name}/seed-1" for name in ("baseline", "robust")]
    systems.append(f"synonyms={on_synonyms(DataFolder(args.work / 'multi30k'), runs)}")
    rocs = args.corpora / "noisy/rocs-mt"
    files = (rocs / f"RoCS-MT.{x}" for x in ("src.raw-manseg.en", "src.norm-manseg.en", "ref.de"))
    call(
        *("vat-nmt", "evaluate", *systems, "--noise", "typo", "swap", "word-repeat"),
        *("--natural", f"rocs={','.join(map(str, files))}", "--out", runs / "stress"),
    )
    call("vat-nmt", "attack", *systems, "--wordnet", "--out", runs / "attack")
    attacked = json.loads((runs / "attack/attack.json").read_bytes())["systems"]
    return {"noise": summary(runs / "stress"), "attack": attacked}


def main() -> None:
    parser = base_parser(__doc__, "papers")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for part in args.parts:
        study, data, folder = PARTS[part]
        out, seeds = args.work / folder, ("--seeds", 1) * (part == "french")
        call(
            *("vat-nmt", "study", STUDIES / f"{study}.yaml", *seeds),
            *("--data", prepared(args, data), "--out", out),
        )
        record(args.out, part, found := summary(out / data / "report"))
        rows = ([name, *(f"{x['bleu']:.2f}" for x in row.values())] for name, row in found.items())
        print_table([part, *found["baseline"]], rows)
        if part == "full":
            record(args.out, "full, under stress", under_stress(args, out / data))


if __name__ == "__main__":
    main()
