"""Times `evaluate`, PWWS and `noise`, each beside what users would do otherwise."""

import shlex
import shutil
import tempfile
import time
from argparse import Namespace
from functools import partial
from itertools import islice
from pathlib import Path

from vat_nmt_plugin.corpora.plain import read_lines, write_lines
from vat_nmt_plugin.storage.configs import PLUGIN_DIR
from vat_nmt_plugin.text.noise import KINDS

from .quality import Experiment
from .report import base_parser, command_line, record, timed
from .translation_speed import FAIRSEQ_SEARCH

BATCHED = ("--buffer-size", 2000, "--max-tokens", 2000)


def evaluation(args: Namespace, experiment: Experiment, scratch: Path) -> dict[str, object]:
    run, report = experiment.baseline(1), scratch / "report"
    for lang in ("de", "en"):
        write_lines(scratch / f"test.{lang}", experiment.data.lines("test", lang)[: args.sentences])
    shutil.rmtree(run.converted, ignore_errors=True)
    ours = command_line(
        "vat-nmt",
        "evaluate",
        run.path,
        "--test",
        scratch / "test",
        "--out",
        report,
        "--cache",
        scratch / "cache",
    )
    seconds = {"ours": timed(ours)["seconds"], "ours, again": timed(ours)["seconds"]}
    decode = command_line(
        *(
            "fairseq-interactive",
            experiment.data.bin,
            "--user-dir",
            PLUGIN_DIR,
            "--path",
            run.model,
        ),
        *("--bpe", "vat_nmt", "--subword-dir", run.subwords, *FAIRSEQ_SEARCH),
        *(() if args.unbatched else BATCHED),
    )
    score = command_line("sacrebleu", scratch / "test.en", "-m", "bleu", "chrf")
    step = f'{shlex.join(decode)} <"$f" | grep -a ^D- | cut -f3 | {shlex.join(score)}'
    loop = f"for f in {report}/inputs/*; do {step} || exit; done"
    return seconds | {
        "loop, one line at a time" if args.unbatched else "loop, batched": timed(loop)["seconds"]
    }


def pwws(args: Namespace, experiment: Experiment, _scratch: Path) -> dict[str, object]:
    import torch

    from tests.reference import reference_query
    from vat_nmt_plugin.corpora.word_lists import read_word_lists
    from vat_nmt_plugin.decoding.reference_loss import ReferenceLoss
    from vat_nmt_plugin.decoding.stored_model import StoredModel
    from vat_nmt_plugin.evaluation.attacks import search
    from vat_nmt_plugin.evaluation.attacks.campaign import search_sentences
    from vat_nmt_plugin.evaluation.attacks.candidates import word_candidates
    from vat_nmt_plugin.evaluation.attacks.plan import Attack
    from vat_nmt_plugin.text.words import Sentence

    loss = ReferenceLoss(StoredModel.of_run(experiment.reverse().path))
    synonyms = read_word_lists(args.corpora / "classify/synonyms")
    cases = []
    for reference, source in islice(experiment.data.rows("test"), 40):
        sentence = Sentence.of(source)
        cases.append(
            (sentence, reference, word_candidates(sentence, lambda w: synonyms.get(w, ())))
        )

    @torch.inference_mode()
    def singly(
        sentence: Sentence, reference: str, candidates: search.Candidates
    ) -> tuple[object, int]:
        victim = search.Victim(
            sentence, lambda x: [*map(partial(reference_query, loss, reference), x)]
        )
        return search.pwws(victim, candidates, Attack().words_allowed(sentence)), victim.queries

    ways = {
        "batched": lambda cases: search_sentences("pwws", Attack(), loss, cases),
        "one at a time": lambda cases: [singly(*case) for case in cases],
    }
    results: dict[str, object] = {"sentences": len(cases)}
    for name, way in ways.items():
        way(cases[:2])  # warm-up
        start = time.perf_counter()
        queries = sum(queries for _, queries in way(cases))
        results[name] = {"seconds": round(time.perf_counter() - start, 2), "queries": queries}
    return results


def noise(args: Namespace, _experiment: Experiment, scratch: Path) -> dict[str, object]:
    """Lines per second of the whole process, on TED talks, at each kind's default rate."""
    talks = read_lines(args.corpora / "iwslt/2016/train-sample/train.de-en.de")
    count = write_lines(scratch / "talks", list(talks) * 2)
    speeds = {}
    for kind in KINDS:
        lexicon = ("--lexicon", args.corpora / "noisy/typos/de.natural")
        command = shlex.join(
            command_line("vat-nmt", "noise", "--kind", kind, "--lang", "de", *lexicon)
        )
        speeds[kind] = round(count / timed(f"{command} <{scratch}/talks >/dev/null")["seconds"])
    return {"lines": count, **speeds}


def main() -> None:
    parts = {part.__name__: part for part in (noise, pwws, evaluation)}
    parser = base_parser(__doc__, "evaluation_speed", work="quality")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sentences", type=int, default=1000, help="for evaluation")
    parser.add_argument("--unbatched", action="store_true", help="fairseq-interactive's default")
    args = parser.parse_args()
    for name in args.parts:
        with tempfile.TemporaryDirectory() as scratch:
            result = parts[name](args, Experiment(args), Path(scratch))
        record(
            args.out,
            f"{name}, {args.sentences} sentences" if name == "evaluation" else name,
            result,
        )


if __name__ == "__main__":
    main()
