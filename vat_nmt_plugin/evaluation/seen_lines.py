"""Test lines that a run was trained on, which would flatter it."""

from collections.abc import Sequence

import numpy as np

from ..corpora.plain import Row
from ..storage.line_hashes import hash_lines, read_hashes
from ..storage.run_folder import RunFolder


def seen_lines(rows: Sequence[Row], runs: Sequence[RunFolder]) -> frozenset[int]:
    """The places of the rows with a side that is in any run's training text."""
    seen = np.zeros(len(rows), bool)
    for run in runs:
        if run.trained_on.is_file():  # runs of format version 3 have none
            known = read_hashes(run.trained_on)
            sides = len(run.manifest.data.settings.text_languages)
            for lines in list(zip(*rows, strict=True))[: None if sides > 1 else 1]:
                seen |= np.isin(hash_lines(lines), known)
    return frozenset(np.flatnonzero(seen).tolist())
