import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Translations and downloads stay out of the user's cache; language models stay in it."""
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    os.environ.setdefault("MPLCONFIGDIR", str(Path.home() / ".cache/matplotlib"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _seeded():
    """No test's random tensors depend on which tests ran before it."""
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def corpora():
    """Real corpora, which are never committed."""
    if not os.environ.get("VAT_NMT_TEST_DATA"):
        pytest.skip("VAT_NMT_TEST_DATA is not set")
    return Path(os.environ["VAT_NMT_TEST_DATA"])


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Prepared synthetic data, on a path with a space."""
    from vat_nmt_plugin.pipeline.demo import prepare_synthetic

    return prepare_synthetic(tmp_path_factory.mktemp("synthetic data"), pairs=2048, held_out=43)


@pytest.fixture(scope="session")
def run(data, tmp_path_factory):
    """A VAT run that has learnt the synthetic grammar. Tests must not change it."""
    from tests.processes import LEARNING_FLAGS
    from vat_nmt_plugin.pipeline.train import train
    from vat_nmt_plugin.storage.run_folder import RunFolder

    out = tmp_path_factory.mktemp("trained run") / "run"
    train(data.path, out, recipe="vat", size="tiny", extra=LEARNING_FLAGS)
    return RunFolder(out)
