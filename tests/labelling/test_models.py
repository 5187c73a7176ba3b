"""Batches against single texts, and the criterion against the plain losses."""

from argparse import Namespace
from random import Random

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import build_criterion, fix_probe, fixed_rows, gradients
from tests.labelling.synthetic import reviews
from vat_nmt_plugin.labelling.batches import LabelledTexts, net_input_of
from vat_nmt_plugin.labelling.metrics import LabelScorer
from vat_nmt_plugin.labelling.model import Labeller
from vat_nmt_plugin.labelling.pretrained import pretrained_pieces
from vat_nmt_plugin.labelling.scheme import Scheme
from vat_nmt_plugin.labelling.word_pieces import WordPieces
from vat_nmt_plugin.text.augmentation import NoiseMix

TEXTS = ["the plot was dreadful today and so on", "zq", "[PAD] music \u200b film"]
KINDS = {
    "single": (Scheme("classify", "abc", 1), list(zip(TEXTS, "abc", strict=True))),
    "pair": (Scheme("classify", "abc", 2), [(f"{x}\t{x[3:]}", "b") for x in TEXTS]),
    "tag": (
        Scheme("tag", "abc", 1),
        [(x, " ".join("abcabcab"[: x.count(" ") + 1])) for x in TEXTS],
    ),
}


@pytest.fixture(scope="module")
def pieces():
    return WordPieces.learn((text for text, _ in reviews(50, 1)), 300, lowercase=True)


@pytest.fixture(params=["bow", "cnn", "lstm", "bert"])
def build(request, pieces):
    encoder = request.param
    if encoder == "bert":
        encoder = str(request.getfixturevalue("small_bert"))
        pieces = pretrained_pieces(encoder)

    def model_and_data(kind, **flags):
        scheme, rows = KINDS[kind]
        args = Namespace(encoder=encoder, encoder_embed_dim=8, hidden_dim=6, dropout=0.0, **flags)
        torch.manual_seed(1)
        model = Labeller(args, pieces, scheme.texts, 3).double().train()
        return model, LabelledTexts(rows, scheme, pieces)

    return model_and_data


@pytest.mark.parametrize("kind", KINDS)
def test_a_text_is_labelled_alike_in_any_batch(build, kind):
    model, data = build(kind)
    alone = [model(**data.collater([index])["net_input"]) for index in range(len(data))]
    batch = data.collater([0, 1, 2])
    torch.testing.assert_close(model(**batch["net_input"]), torch.cat(alone))
    with torch.inference_mode():  # where the CNN looks its filters' outputs up
        torch.testing.assert_close(model.eval()(**batch["net_input"]), torch.cat(alone))
    assert len(batch["target"]) == sum(map(len, alone))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["advt", "vat"])
def test_the_criterion_equals_the_plain_loss(build, kind, method, monkeypatch):
    fix_probe(monkeypatch)
    model, data = build(kind)
    batch, table = data.collater([0, 1, 2]), model.encoder.embed_tokens
    tokens = batch["net_input"]["src_tokens"]
    real = tokens.ne(data.pieces.pad)
    scale = table(tokens)[real].detach().square().sum(-1).mean().sqrt()

    def log_probs(delta):
        padded = torch.zeros(*real.shape, delta.shape[1]).double().index_put((real,), delta)
        with table.register_forward_hook(lambda _table, _ids, embedded: embedded + padded):
            return model(**batch["net_input"]).log_softmax(-1)

    def added(delta):
        if method == "advt":
            return F.nll_loss(log_probs(delta), batch["target"], reduction="sum")
        return F.kl_div(log_probs(delta), clean.detach(), reduction="sum", log_target=True)

    probe = F.normalize(fixed_rows(int(real.sum()), table.weight.shape[1])) * scale * 1e-3
    clean, start = log_probs(probe * 0), (probe * (method == "vat")).requires_grad_()
    direction = F.normalize(torch.autograd.grad(added(start), start)[0], eps=1e-300)
    expected = F.nll_loss(clean, batch["target"], reduction="sum") + added(0.1 * scale * direction)
    weights = {"advt_weight": 0.0, "vat_weight": 0.0, f"{method}_weight": 1.0}
    loss = build_criterion(label_smoothing=0.0, **weights)(model, batch)[0]
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(
        gradients(model, loss), gradients(model, expected), rtol=1e-4, atol=1e-6
    )


@pytest.mark.parametrize(
    "bottleneck, weights, logged",
    [
        ("vib", {"vib_beta": 0.1, "tc_weight": 0.1}, "total_correlation"),
        ("heads", {"heads_weight": 0.1}, "head_similarity"),
    ],
)
def test_bottlenecks_combine_with_every_perturbation(build, bottleneck, weights, logged):
    model, data = build("tag", bottleneck=bottleneck)
    data.noise = NoiseMix("typo:0.5:1", Random(), lang="en")
    flags = {"advt_weight": 1.0, "word_dropout": 0.2, "clean_source": "original"}
    loss, _, log = build_criterion(**weights, **flags)(model, data.collater([0, 1, 2]))
    loss.backward()
    assert {logged, "advt_loss", "vat_loss"} <= log.keys()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


@given(
    st.lists(st.text("ab é漢[]PAD", min_size=1).map(str.split).filter(bool), min_size=1, max_size=2)
)
def test_words_split_apart_equal_the_tokenizers_whole_text(pieces, texts):
    texts = [" ".join(words) for words in texts]
    encoded, whole = pieces.whole("\t".join(texts)), pieces.tokenizer.encode(*texts)
    assert (encoded.ids, encoded.segments) == (whole.ids, whole.type_ids)
    assert pieces.pad not in encoded.ids


def test_long_texts_are_cut_and_long_tagged_ones_split(small_bert):
    pieces, line = pretrained_pieces(str(small_bert)), " ".join(["the", "xyz", "q" * 90] * 9)
    assert pieces.whole("the film\tplot").ids == pieces.tokenizer.encode("the film", "plot").ids
    assert pieces.whole(f"{line}\tthe film").groups == [35, 2]
    windows = list(pieces.by_word(line))
    assert sum(len(x.groups) for x in windows) == 27 and max(len(x.ids) for x in windows) == 40
    first = net_input_of(windows[:1], pieces.pad)
    assert first["members"].tolist() == [1, 2, 3, 4] and first["starts"].tolist() == [0, 1]


def test_noise_follows_seed_and_epoch_and_keeps_the_tags(pieces):
    def drawn(seed, epoch):
        noise = NoiseMix("natural:1:0.5,typo:0.5:1", Random(), lang="en", lexicon={"the": ["a b"]})
        data = LabelledTexts(KINDS["tag"][1], KINDS["tag"][0], pieces, noise, seed)
        data.set_epoch(epoch)
        batch = data.collater([0, 1, 2])
        assert len(batch["net_input"]["starts"]) == len(batch["target"])
        return batch["net_input"]["src_tokens"].tolist()

    assert drawn(2, 1) != drawn(1, 1) == drawn(1, 1) != drawn(1, 2)


def test_scores_worked_out_on_paper():
    scheme = Scheme("tag", ["B-A", "B-B", "I-A", "I-B", "O"], 1)
    right, found = ["B-A I-A O B-B", "O B-A"], ["B-A O O B-B", "B-B B-A"]
    assert LabelScorer("accuracy", scheme, right).score(found) == pytest.approx(100 * 4 / 6)
    assert LabelScorer("f1", scheme, right).score(found) == pytest.approx(100 * 2 * 2 / (3 + 4))
