"""Noise, letter case and scores beyond English and German."""

import pickle
import unicodedata
from random import Random

import pytest

from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.evaluation.metrics import bleu
from vat_nmt_plugin.text.augmentation import TRAINING_NOISE, NoiseMix
from vat_nmt_plugin.text.items import find_items
from vat_nmt_plugin.text.look_alikes import unmasked
from vat_nmt_plugin.text.noise import Noise
from vat_nmt_plugin.text.subword_folder import learn_subwords
from vat_nmt_plugin.text.unicode_form import canonical
from vat_nmt_plugin.text.words import words_and_gaps

# Model-written sentences, with their words parted by |.
WORDS = {
    "zh": "我们|今天|下午|在|学校|讨论|问题。",
    "ja": "私|は|毎日|電車|で|学校|に|行く。",
    "th": "วัน|นี้|อากาศ|ดี|มาก",
    "ar": "ذهب |الطالب |إلى |المدرسة |صباح |اليوم",
    "ru": "Сегодня |мы |читаем |новую |книгу.",
}


@pytest.mark.parametrize("lang", WORDS)
def test_the_rate_is_the_share_of_real_words_changed(lang):
    line, words = WORDS[lang].replace("|", ""), WORDS[lang].replace(" ", "").split("|")
    assert words_and_gaps(line)[::2] == words
    noise = Noise("typo", 0.1, lang=lang)
    changed = sum(noisy != line for noisy in noise.apply([line] * 1000))
    assert noise.changes.changed_words / noise.changes.words == pytest.approx(0.1, abs=0.015)
    assert changed / 1000 == pytest.approx(1 - 0.9 ** len(words), abs=0.05)


@pytest.mark.parametrize("lang", ["zh", "ja", "ru"])
def test_real_text_is_noised_at_its_rate(corpora, lang):
    noise, lines = (
        Noise("typo", 0.1, lang=lang),
        read_lines(corpora / f"wmt/scripts/{lang}-en.{lang}"),
    )
    list(noise.apply(lines))
    assert 0.08 < noise.changes.changed_words / noise.changes.words < 0.12
    assert noise.changes.words > 10 * noise.changes.lines


@pytest.mark.parametrize(
    "kind, lang, word, expected",
    [
        ("keyboard", "ru", "ф", set("ыйця")),
        ("keyboard", "el", "α", set("σςζ")),
        ("keyboard", "ar", "ش", set("سضصئ")),
        ("kana", "ja", "が", {"ガ", "か"}),
        ("width", "ja", "ガス12", {"ｶﾞｽ１２"}),
        ("width", "zh", "好，", {"好,"}),
        ("homophone", "zh", "在", set("再栽哉灾宰载仔")),
        ("upper", "tr", "için", {"İÇİN"}),
        ("lower", "tur", "ISI", {"ısı"}),
    ],
)
def test_the_slips_of_each_script(kind, lang, word, expected):
    assert set(Noise(kind, 1, lang=lang).apply([word] * 200)) == expected


def test_unicode_noise_changes_the_codes_and_not_the_text():
    line = "Fünf Mädchen finden das schön."
    noisy = Noise("unicode", 1)(line)
    assert noisy != line == canonical(noisy)


def test_lines_are_joined_alike_in_two_languages():
    german, chinese = Noise("join", seed=3, lang="de"), Noise("join", seed=3, lang="zh")
    lines = [f"{number}." for number in range(500)]
    joined = list(german.apply(lines))
    assert joined == [" ".join(lines[group]) for group in german.groups(len(lines))]
    assert [line.replace(" ", "") for line in joined] == list(chinese.apply(lines))
    assert 80 < len(joined) < 140


def test_noise_can_be_sent_to_a_worker():
    mix = NoiseMix(TRAINING_NOISE, Random(1), lang="de")
    assert pickle.loads(pickle.dumps(mix))("Ein Hund läuft. " * 9) == mix("Ein Hund läuft. " * 9)


@pytest.mark.parametrize("case", ["markers", "lower"])
def test_turkish_capitals_share_the_pieces_of_their_small_letters(tmp_path, case):
    options = {"kind": "sentencepiece", "size": 300, "src": "tr", "tgt": "en", "case": case}
    model = learn_subwords(lambda _: ["için ısı in"] * 9, tmp_path, **options)
    for line in ("İÇİN ISI", "İçin Isı"):
        pieces = model.encode(line, "tr")
        assert [x for x in pieces if x[0] != "<"] == model.encode("için ısı", "tr")
        assert model.decode(pieces, "tr") == (line if case == "markers" else "için ısı")


@pytest.mark.parametrize(
    "lang, tokenizer",
    [
        ("zho", "zh"),
        ("zh-CN", "zh"),
        ("jpn", "char"),
        ("th", "char"),
        ("kor", "char"),
        ("bzd", "13a"),
    ],
)
def test_bleu_takes_its_tokeniser_from_the_script(lang, tokenizer):
    assert f"|tok:{tokenizer}|" in bleu(["a"], ["a"], lang=lang).signature


def test_decomposed_output_scores_like_composed():
    line = "Fünf Mädchen hören schöne Lieder."
    assert bleu([unicodedata.normalize("NFD", line)], [line]).score == pytest.approx(100)


@pytest.mark.parametrize(
    "lang, line, expected",
    [
        ("de", "Еin Нund lӓuft ѕо, Ηerr", "Ein Hund läuft so, Herr"),
        ("ru", "Этo нoвый HP", "Это новый HP"),
        ("de", "Er sagt сор, also Müll по-русски", None),
        ("de", "Mit ν und ρgh auf https://exаmple.com", None),
        ("zh", "Еin", None),
    ],
)
def test_disguised_words_are_read_as_they_look(lang, line, expected):
    assert unmasked(line, find_items(line), lang) == (expected or line)
