"""Adaptations that the system tests do not reach."""

from argparse import Namespace

import numpy as np
import pytest
import torch
from fairseq import utils
from fairseq.data import data_utils
from fairseq.file_io import PathManager
from fairseq.optim.amp_optimizer import AMPOptimizer
from fairseq.optim.sgd import SGD
from hypothesis import given
from hypothesis import strategies as st

from vat_nmt_plugin import register
from vat_nmt_plugin.storage import files
from vat_nmt_plugin.storage.configs import PLUGIN_DIR

register()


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


def test_a_link_to_the_plugin_is_the_plugin(tmp_path):
    (link := tmp_path / "vat_nmt_plugin").symlink_to(PLUGIN_DIR)
    assert utils.import_user_module(Namespace(user_dir=str(link))) is None
    with pytest.raises(FileNotFoundError):
        utils.import_user_module(Namespace(user_dir=str(tmp_path / "other")))


def test_a_language_pair_with_hyphens_is_inferred(tmp_path):
    for lang in ("pt-BR", "en"):
        (tmp_path / f"train.pt-BR-en.{lang}.idx").touch()
    assert tuple(data_utils.infer_language_pair(str(tmp_path))) == ("pt-BR", "en")


def test_amp_unscales_gradients_once():
    weight = torch.nn.Parameter(torch.zeros(1))
    optimizer = AMPOptimizer.__new__(AMPOptimizer)
    optimizer.fp32_optimizer = SGD(Namespace(lr=[1.0], momentum=0, weight_decay=0), [weight])
    optimizer._grad_scaler = torch.amp.GradScaler("cpu", init_scale=8.0)
    optimizer.backward(3 * weight.sum())
    optimizer.clip_grad_norm(0)
    optimizer.step()
    assert weight.item() == -3
