"""What `vat-nmt translate` and an export's `translate.py` share: their flags and their output."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from ..choices import BEAM
from .streams import LineFilter, filter_lines
from .values import Add, positive

if TYPE_CHECKING:
    from ..decoding.line_translator import LineTranslator


def add_files(add: Add) -> None:
    add("--input", type=Path, metavar="FILE", help="may be gzipped (default: standard input)")
    add("--output", type=Path, metavar="FILE", help="default: standard output")


def add_text_options(add: Add) -> None:
    add("--beam", type=positive, default=BEAM, metavar="N", help="default: %(default)s")
    add("--glossary", type=Path, metavar="FILE", help="terms, each alone or with its translation")
    add("--as-is", action="store_true", help="give each line to the bare model, unchanged")


def add_output_options(add: Add) -> None:
    add("--nbest", type=positive, metavar="N", help="print up to N translations, with scores")
    add("--format", choices=("text", "jsonl"), default="text", help="default: %(default)s")


def translate_lines(args: Namespace, load: Callable[..., "LineTranslator"]) -> None:
    """`load` takes `beam`, `glossary` and `as_is`."""

    def printing() -> LineFilter:
        beam = max(args.beam, args.nbest or 1)
        translator = load(beam=beam, glossary=args.glossary, as_is=args.as_is)
        if args.format == "text" and not args.nbest:
            return translator.translate
        numbers = count(1)
        return lambda lines: _with_scores(translator, lines, numbers, args)

    filter_lines(args.input, args.output, printing)


def _with_scores(
    translator: "LineTranslator", lines: list[str], numbers: Iterator[int], args: Namespace
) -> Iterator[str]:
    for source, best_first in zip(lines, translator.nbest(lines, args.nbest or 1), strict=True):
        number = next(numbers)
        if args.format == "text":
            yield from (f"{number}\t{score:.4f}\t{text}" for text, score in best_first)
            continue
        scored = [{"translation": text, "score": round(score, 4)} for text, score in best_first]
        record: dict[str, object] = {"line": number, "source": source, **scored[0]}
        if args.nbest:
            record["nbest"] = scored
        # JSON leaves these bare, and some readers would end the line at them.
        yield json.dumps(record, ensure_ascii=False).translate(_ESCAPED_LINE_ENDS)


_ESCAPED_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
