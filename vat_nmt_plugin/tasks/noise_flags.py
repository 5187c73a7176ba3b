"""`--source-noise` and `--noise-lexicon`, which all the tasks share."""

from pathlib import Path
from random import Random

from ..corpora.word_lists import read_word_lists
from ..errors import UserError
from ..text.augmentation import NoiseMix
from ..text.misspelling import Lexicon

NOISE_HELP = "KIND:RATE:SHARE,... or none"
LEXICON_HELP = "for natural noise: a word and what may stand for it on each line"


def lexicon_for(noise: str, file: str) -> Lexicon | None:
    if file and "natural" not in noise:
        raise UserError(
            "--noise-lexicon has no effect without natural:RATE:SHARE in --source-noise"
        )
    return read_word_lists(Path(file)) if file else None


def noise_mix(noise: str, file: str, lang: str, rng: Random) -> NoiseMix | None:
    lexicon = lexicon_for(noise, file)
    return None if noise == "none" else NoiseMix(noise, rng, lang=lang, lexicon=lexicon)
