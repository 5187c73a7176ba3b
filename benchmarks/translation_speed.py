"""Times `translate` beside `fairseq-generate`, as whole processes, and compares their output."""

import re
import shlex
import shutil
import tempfile
from pathlib import Path

from vat_nmt_plugin.corpora.plain import read_lines, write_lines
from vat_nmt_plugin.corpora.split_writer import SplitWriter
from vat_nmt_plugin.evaluation.metrics import bleu
from vat_nmt_plugin.storage.configs import PLUGIN_DIR
from vat_nmt_plugin.storage.data_folder import DataFolder
from vat_nmt_plugin.storage.run_folder import RunFolder
from vat_nmt_plugin.text.subword_folder import copy_subwords

from .quality import Experiment
from .report import base_parser, command_line, record, timed

# The limit that fairseq's examples use. Its default of 200 would slow it down on loops.
FAIRSEQ_SEARCH = ("--beam", 5, "--max-len-a", 1.2, "--max-len-b", 10)


def distinct_rows(corpora: Path, count: int) -> list[tuple[str, str]]:
    """test2016, then German descriptions of the training images, each with its image's English."""
    task1, rows = corpora / "multi30k/task1", {}
    files = [(task1 / f"{x}.de", task1 / f"{x}.en") for x in ("test_2016_flickr", "train")]
    files.append((corpora / "multi30k/task2/train.1.de.gz", task1 / "train.en"))
    for pair in files:
        rows |= zip(*map(read_lines, pair), strict=True)
    return [*rows.items()][:count]


def compare(run: RunFolder, rows: list[tuple[str, str]], scratch: Path, batch: int) -> dict:
    data, ours, theirs = DataFolder(scratch / "data"), scratch / "ours", scratch / "theirs"
    SplitWriter(data, copy_subwords(run.subwords, data.subwords)).write_held_out("test", rows)
    translate = ("translate", run.path, "--input", data.text("test", "de"), "--output", ours)
    generate = command_line(
        *("fairseq-generate", data.bin, "--user-dir", PLUGIN_DIR, "--path", run.model),
        *("--bpe", "vat_nmt", "--subword-dir", run.subwords, "--max-tokens", batch),
        *FAIRSEQ_SEARCH,
    )
    found = {
        "translate": timed(command_line("vat-nmt", *translate)),
        "fairseq-generate": timed(f"{shlex.join(generate)} >{theirs}"),
    }
    printed = dict(re.findall(r"^D-(\d+)\t[^\t]*\t(.*)", theirs.read_text(), re.M))
    outputs = [*read_lines(ours)], [printed[str(index)] for index in range(len(rows))]
    for result, lines in zip(found.values(), outputs, strict=True):
        result["bleu"] = round(bleu(lines, [reference for _, reference in rows]).score, 2)
    return found | {"same_lines": sum(a == b for a, b in zip(*outputs, strict=True))}


def main() -> None:
    parser = base_parser(__doc__, "translation_speed", work="quality")
    parser.add_argument("--lines", nargs="+", type=int, default=[1000, 50_000])
    parser.add_argument("--max-tokens", type=int, default=2000, help="of fairseq-generate")
    args = parser.parse_args()
    run = Experiment(args).baseline(1)
    shutil.rmtree(run.converted, ignore_errors=True)
    for name in ("first sentence, with conversion", "one sentence"):
        with tempfile.NamedTemporaryFile() as file:
            write_lines(Path(file.name), [distinct_rows(args.corpora, 1)[0][0]])
            command = command_line("vat-nmt", "translate", run.path, "--input", file.name)
            record(args.out, name, timed(command))
    for count in args.lines:
        with tempfile.TemporaryDirectory() as scratch:
            result = compare(
                run, distinct_rows(args.corpora, count), Path(scratch), args.max_tokens
            )
        record(args.out, f"{count:,} lines", result)


if __name__ == "__main__":
    main()
