import pytest
import torch

from tests.labelling.synthetic import FILLERS, reviews, tagged, write_conll, write_table
from vat_nmt_plugin.cli.main import main

QUICK = ["--max-epoch", "3", "--batch-size", "16", "--lr", "0.005", "--encoder-embed-dim", "32"]
QUICK += ["--hidden-dim", "16", "--dropout", "0.1"]


def vat_nmt(*arguments, status=0):
    assert main([*map(str, arguments)]) == status


def _trained(folder, task, files, *flags):
    splits = (x for pair in zip(("--train", "--valid", "--test"), files, strict=True) for x in pair)
    vat_nmt("prepare", "--task", task, *splits, "--out", folder / "data")
    vat_nmt("train", folder / "data", "--out", folder / "run", *QUICK, *flags)
    return folder / "run"


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    """With the defaults: a CNN and the robust recipe. Tests must not change it."""
    folder = tmp_path_factory.mktemp("a classifier")
    files = [write_table(folder / f"{n}.csv", reviews(n, n)) for n in (400, 41, 40)]
    return _trained(folder, "classify", files)


@pytest.fixture(scope="session")
def tagger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a tagger")
    files = [write_conll(folder / f"{n}.conll", tagged(n, n)) for n in (400, 41, 40)]
    return _trained(folder, "tag", files, "--encoder", "lstm", "--recipe", "heads", "--lr", "0.02")


@pytest.fixture(scope="session")
def small_bert(tmp_path_factory):
    """A folder with random weights."""
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder, letters = tmp_path_factory.mktemp("bert"), "abcdefghijklmnopqrstuvwxyz"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLERS, *letters]
    words += [f"##{letter}" for letter in letters]
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 40}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": len(words)}
    rates = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    torch.manual_seed(0)  # or the weights would depend on which tests ran before
    BertModel(BertConfig(**sizes, **rates)).save_pretrained(folder)
    return folder
