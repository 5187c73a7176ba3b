"""A model of sentences that works word by word, so that a test knows the right answer."""

import re
from dataclasses import dataclass

import numpy as np

from vat_nmt_plugin.text.alignment import units_of
from vat_nmt_plugin.text.path import TextPath
from vat_nmt_plugin.text.sentence_model import Translation
from vat_nmt_plugin.text.unicode_form import Alphabet

WORDS = {"der": "the", "den": "the", "hund": "dog", "ball": "ball", "roten": "red", "sieht": "sees"}
WORDS |= {
    "einen": "a",
    "schläft": "sleeps",
    "hat": "has",
    "gesehen": "seen",
    "und": "and",
    "hunde": "dogs",
}


def word_by_word(sentence):
    """With the participle moved as English has it. Any other word stays."""

    def translated(word):
        found = WORDS.get(word[0].lower(), word[0])
        return found.capitalize() if word.start() == 0 and found != word[0] else found

    return re.sub(r"has (.*) seen", r"has seen \1", re.sub(r"\w+", translated, sentence))


@dataclass
class Found:
    outputs: list
    seems_cut_short: bool = False

    def best(self, count=None):
        return [Translation(text, -rank - 1.0) for rank, text in enumerate(self.outputs)][:count]


class ToyModel:
    def __init__(self, spoil=str, *, copies_signs=False, longest=1000, src="de", tgt="en"):
        """`spoil` does to each translation what a weak model would."""
        self.spoil, self.copies_signs, self.longest = spoil, copies_signs, longest
        self.src, self.tgt, self.alphabet, self.asked = src, tgt, Alphabet("äöüß€„“你好。"), []

    def fits(self, sentence):
        return len(sentence) <= self.longest

    def translate(self, sentences):
        self.asked += sentences
        outputs = (self.spoil(word_by_word(sentence)) for sentence in sentences)
        return [Found([output, output.replace("dog", "hound")]) for output in outputs]

    def log_probabilities(self, questions):
        def row(source, target):
            supported = re.findall(r"\w+|\S", word_by_word(source).lower())
            units = (target[start:end].lower() for start, end in units_of(target))
            return [0.0 if unit in supported else -5.0 for unit in units]

        return [np.array([row(x, asked.target) for x in asked.sources]) for asked in questions]


def translate(line, model=None, glossary=None):
    return TextPath(model or ToyModel(), glossary).translate([line])[0][0].text
