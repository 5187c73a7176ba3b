"""The noising task, through fairseq's own batch iterator."""

import re
import shutil

import pytest
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from hypothesis import given
from hypothesis import strategies as st

import tests.builders  # noqa: F401  (registers the plugin)
from vat_nmt_plugin.text.augmentation import Augmenter
from vat_nmt_plugin.text.subword_folder import load_subwords

LIMIT = 2000


def build_task(folder, flags=""):
    words = f"--task noisy_translation --arch robust_transformer --max-tokens {LIMIT} {flags}"
    args = options.parse_args_and_arch(options.get_training_parser(), [str(folder), *words.split()])
    task = tasks.setup_task(convert_namespace_to_omegaconf(args).task)
    task.load_dataset("train")
    return task


def batches(task, epoch, **options):
    iterator = task.get_batch_iterator(
        task.dataset("train"), max_tokens=LIMIT, epoch=epoch, **options
    )
    return list(iterator.next_epoch_itr())


def pairs(task, epoch, **options):
    """By their number: the pieces of the original source, the noised source and the target."""
    symbols, found = task.src_dict.symbols, {}
    for batch in batches(task, epoch, **options):
        sides = batch["original_source"], batch["net_input"]["src_tokens"], batch["target"]
        for index, *rows in zip(batch["id"].tolist(), *(x.tolist() for x in sides), strict=True):
            found[index] = [[symbols[i] for i in row if i > 2] for row in rows]
    return found


def test_noise_is_new_in_each_epoch_and_follows_from_the_seed(data):
    task, subwords = build_task(data.bin), load_subwords(data.subwords)
    first, second = pairs(task, 1), pairs(task, 2)
    assert pairs(build_task(data.bin), 2, num_workers=1) == second
    for other in (first, pairs(build_task(data.bin, "--seed 2"), 2)):
        assert sum(other[index][1] != second[index][1] for index in second) > 0.6 * len(second)
    for index, row in enumerate(data.rows("train")):
        original, _, target = first[index]
        assert (subwords.decode(original, "de"), subwords.decode(target, "en")) == row


def test_no_batch_passes_the_token_limit(data):
    flags = "--source-noise url:0.3:0.5,typo:0.3:1 --subword-sampling 0.5 --copy-rate 0.5"
    found = batches(build_task(data.bin, f"{flags} --bidirectional 50"), 1)
    for batch in found:
        sides = batch["original_source"], batch["net_input"]["src_tokens"], batch["target"]
        assert max(side.numel() for side in sides) <= LIMIT
    assert sum(batch["noise_counts"]["noise_too_long"] for batch in found) > 0
    assert sum(batch["noise_counts"]["noised"] for batch in found) > 1000


def test_joined_batches_hold_every_pair_once_and_keep_the_token_limit(data):
    task = build_task(data.bin, "--source-noise none --subword-sampling 0 --join-rate 0.5")
    subwords, translations = load_subwords(data.subwords), dict(data.rows("train"))
    seen, sizes = [], set()
    for _, source, target in pairs(task, 1).values():
        sentences = re.split(r"(?<=\.) ", subwords.decode(source, "de"))
        assert subwords.decode(target, "en") == " ".join(translations[x] for x in sentences)
        seen += sentences
        sizes.add(len(sentences))
    assert sorted(seen) == sorted(translations)
    assert sizes == {1, 2, 3}
    assert all(batch["net_input"]["src_tokens"].numel() <= LIMIT for batch in batches(task, 1))


def test_both_directions_come_first(data):
    task = build_task(data.bin, "--source-noise none --subword-sampling 0")
    flags = f"--bidirectional 0.5 --max-update {4 * len(batches(task, 1))}"
    plain, task = pairs(task, 1), build_task(data.bin, flags)
    assert all(original == noised for original, noised, _ in plain.values())
    assert not any(pair[0][0] == "<2src>" for pair in pairs(task, 3).values())
    flipped = {index: pair for index, pair in pairs(task, 2).items() if pair[0][0] == "<2src>"}
    assert len(flipped) / len(plain) == pytest.approx(0.5, abs=0.05)
    for index, (original, noised, target) in flipped.items():
        assert (original[1:], noised[0], target) == (plain[index][2], "<2src>", plain[index][0])


@given(seed=st.integers(), spare=st.integers(0, 12))
def test_synthetic_pairs_keep_their_tag_and_direction_and_samples_their_text(data, seed, spare):
    subwords = load_subwords(data.subwords)
    source, target = map(subwords.encode, next(data.rows("train")), ("de", "en"))
    room = max(len(source) + 1, len(target)) + spare
    augmenter = Augmenter(subwords, "none", sampling=0.5)
    drawn = augmenter(["<bt>", *source], target, seed=seed, room=room, both_ways=True)
    assert drawn.source[0] == "<bt>" and drawn.target == target and len(drawn.source) <= room
    assert subwords.decode(drawn.source, "de") == subwords.decode(source, "de")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--source-noise typo", "expected KIND:RATE:SHARE"),
        ("--source-noise tpyo:0.1:1", "unknown noise"),
        ("--source-noise natural:0.1:1", "lexicon"),
        ("--subword-sampling 2", "from 0 to 1"),
        ("--bidirectional 0.5", "share of --max-update"),
        ("--bidirectional 500 --max-update 50", "leaves nothing"),
        ("--valid-subset valid,train", "cannot name the training set"),
        ("--noise-lexicon words.txt", "no effect"),
    ],
)
def test_refused_flags(data, flags, cause):
    with pytest.raises(SystemExit, match=cause):
        batches(build_task(data.bin, flags), 1)


def test_data_without_its_subword_model_is_refused(data, tmp_path):
    with pytest.raises(SystemExit, match="not a subword folder"):
        build_task(shutil.copytree(data.bin, tmp_path / "bin"))


@pytest.mark.parametrize("ending", ["--max-update 25", "--max-epoch 1", "--max-epoch 3"])
def test_the_direction_switches_at_the_very_update(data, ending):
    task = build_task(data.bin, f"--source-noise none --bidirectional 0.4 {ending}")
    tag, epochs = (
        task.source_dictionary.index("<2src>"),
        int(ending[-1]) if "epoch" in ending else 1,
    )
    found = [batch for epoch in range(epochs) for batch in batches(task, epoch + 1)]
    two_way = [n for n, x in enumerate(found, 1) if (x["net_input"]["src_tokens"] == tag).any()]
    assert two_way[-1] == int(0.4 * (len(found) if "epoch" in ending else 25))
    assert task.is_in_first_phase(two_way[-1], 0) and not task.is_in_first_phase(two_way[-1] + 1, 0)


def test_the_direction_switches_at_its_share_of_the_time(data):
    task = build_task(data.bin, "--bidirectional 0.4 --max-update 999 --stop-time-hours 1")
    assert any(pair[0][0] == "<2src>" for pair in pairs(task, 1).values())
    assert task.is_in_first_phase(5, hours=0.39) and not task.is_in_first_phase(6, hours=0.41)
    assert not any(pair[0][0] == "<2src>" for pair in pairs(task, 1).values())
