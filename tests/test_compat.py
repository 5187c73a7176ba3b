"""Adaptations that the system tests do not reach."""

import numpy as np
import pytest
from fairseq.data import data_utils
from fairseq.file_io import PathManager
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin import compat  # noqa: F401  (compat patches fairseq)
from vat_nmt_plugin.storage import files


@given(st.lists(st.integers(1, 20), min_size=1, max_size=60))
def test_batches_hold_every_sentence_once_within_the_limit(lengths):
    order = np.argsort(lengths)
    batches = data_utils.batch_by_size(
        order, lengths.__getitem__, max_tokens=200, required_batch_size_multiple=8
    )
    assert np.concatenate(batches).tolist() == order.tolist()
    assert all(len(batch) * lengths[batch[-1]] <= 200 for batch in batches)


def test_an_interrupted_copy_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def half_a_copy(_source, destination):
        destination.write_text("ha")
        raise KeyboardInterrupt

    last = tmp_path / "checkpoint_last.pt"
    last.write_text("whole")
    monkeypatch.setattr(files.shutil, "copyfile", half_a_copy)
    with pytest.raises(KeyboardInterrupt):
        PathManager.copy("newer.pt", str(last), overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]
