"""Times PWWS on a CNN against one query at a time, and `label` as a whole process."""

import time
from functools import partial
from itertools import cycle, islice

from vat_nmt_plugin.corpora.plain import write_lines
from vat_nmt_plugin.corpora.word_lists import read_word_lists
from vat_nmt_plugin.evaluation.attacks.campaign import search_sentences
from vat_nmt_plugin.evaluation.attacks.candidates import word_candidates
from vat_nmt_plugin.evaluation.attacks.plan import Attack
from vat_nmt_plugin.labelling.attack_target import LabelTarget
from vat_nmt_plugin.labelling.stored_labeller import StoredLabeller
from vat_nmt_plugin.pipeline.label import Predictor

from .report import base_parser, command_line, record, timed


class OneAtATime(LabelTarget):
    def __call__(self, reference, sources):
        query = partial(super().__call__, reference)
        return [query([source])[0] for source in sources]


def pwws(stored: StoredLabeller, synonyms: dict) -> dict:
    results = {}
    for name, kind in (("batched", LabelTarget), ("one at a time", OneAtATime)):
        target, cases = kind(Predictor(stored.run.path)), []
        for text, label in islice(stored.run.held_out.rows("test"), 220):
            words = target.sentence(text)
            cases.append((words, label, word_candidates(words, lambda x: synonyms.get(x, ()))))
        search_sentences("pwws", Attack(), target, cases[200:])  # warm-up, on other sentences
        start = time.perf_counter()
        queries = sum(n for _, n in search_sentences("pwws", Attack(), target, cases[:200]))
        results[name] = {"seconds": round(time.perf_counter() - start, 2), "queries": queries}
    return results


def main() -> None:
    args = base_parser(__doc__, "label_speed", work="labelling").parse_args()
    synonyms = read_word_lists(args.corpora / "classify/synonyms")
    for data in ("sst2", "ag_news"):
        run = args.work / f"label-attacks-cnn/{data}/baseline/seed-1"
        record(args.out, f"pwws, {data}", pwws(stored := StoredLabeller.of_run(run), synonyms))
    for count in (1, 10_000, 100_000):
        lines = islice(cycle(stored.run.held_out.lines("test", "en")), count)
        write_lines(file := args.work / "lines", lines)
        command = command_line("vat-nmt", "label", run, "--input", file, "--output", "/dev/null")
        record(args.out, f"label, {count} lines", timed(command))


if __name__ == "__main__":
    main()
