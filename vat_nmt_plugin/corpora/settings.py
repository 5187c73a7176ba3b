"""The settings of a data folder, from what was asked for and what the folder already has."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from ..errors import UserError, require_choice, require_count
from ..storage.data_folder import DataFolder
from ..storage.manifests import DataSettings
from ..storage.records import parse_record
from ..text.preprocessing import CASES
from ..text.subwords import KINDS

_MOST_WEIGHT = 100

Test = TypeVar("Test")


def translation_settings(data: DataFolder | None, options: Mapping[str, object]) -> DataSettings:
    """Unless told, a folder that exists keeps its letter case and its vocabulary's size."""
    if data and data.exists():
        earlier = data.manifest.settings
        case, vocab_size = earlier.case, earlier.vocab_size
    else:
        case = "keep" if options.get("moses") else "markers"  # --moses is for reproducing papers
        vocab_size = 0  # chosen once the corpus is read
    given = {"case": case, "vocab_size": vocab_size, **options}
    settings = parse_record(given, DataSettings, "prepare")

    require_language(settings.src)
    require_language(settings.tgt)
    if settings.src.casefold() == settings.tgt.casefold():
        raise UserError(f"--src and --tgt are both {settings.src!r}; give them different names")
    require_choice("subwords", settings.subwords, KINDS)
    require_choice("case", settings.case, CASES)
    require_count("max_length", settings.max_length)
    if "vocab_size" in options:
        require_count("vocab_size", settings.vocab_size)
    if not 1 <= settings.max_ratio < math.inf:
        raise UserError(f"--max-ratio must be at least 1, not {settings.max_ratio}")
    if not all(0 < weight <= _MOST_WEIGHT for weight in settings.weights):
        raise UserError(f"--weights must be above 0 and at most {_MOST_WEIGHT}")
    return settings


def require_language(lang: str) -> None:
    if not re.fullmatch(r"\w+(-\w+)*", lang):  # it becomes part of file names
        raise UserError(f"language {lang!r}: use letters, digits, - and _ only, as in pt-BR")


def numbered_tests(tests: Sequence[Test]) -> dict[str, list[Test]]:
    return {f"test{index or ''}": [test] for index, test in enumerate(tests)}
