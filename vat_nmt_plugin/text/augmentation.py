"""New versions of a training pair: text noise, other subwords, placeholders, reversal."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from ..errors import UserError
from .languages import sentence_space
from .misspelling import Lexicon
from .noise import JOIN, Noise
from .placeholders import with_signs
from .subwords import BACKTRANSLATED, REVERSED, LearntSubwords

# KIND:RATE:SHARE. Swapped letters and repeated words are left out, to test on.
TRAINING_NOISE = (
    "typo:0.2:0.75,punctuation:1:0.05,diacritics:1:0.05,title:1:0.02,lower:1:0.1,upper:1:0.05"
)


class NoiseMix:
    """Each kind of noise hits its own share of the lines, so a line may get several or none."""

    def __init__(self, spec: str, rng: Random, *, lang: str, lexicon: Lexicon | None = None):
        self.rng = rng
        self.shares = [
            (Noise(kind, rate, seed=rng, lang=lang, lexicon=lexicon), share)
            for kind, rate, share in map(_parse, [] if spec == "none" else spec.split(","))
        ]

    def draw(self) -> list[Noise]:
        return [noise for noise, share in self.shares if self.rng.random() < share]

    def __call__(self, line: str, drawn: Sequence[Noise] | None = None) -> str:
        for noise in self.draw() if drawn is None else drawn:
            line = noise(line)
        return line


def _parse(spec: str) -> tuple[str, float, float]:
    try:
        kind, rate, share = spec.strip().lower().split(":")
        if kind == JOIN:
            raise UserError(f"noise {spec!r}: pairs are joined by --join-rate")
        if 0 <= float(share) <= 1:
            return kind, float(rate), float(share)
    except ValueError:
        pass
    raise UserError(f"noise {spec!r}: expected KIND:RATE:SHARE from 0 to 1, as in typo:0.15:0.6")


class Pair(NamedTuple):
    source: list[str]
    target: list[str]

    @property
    def is_synthetic(self) -> bool:
        return self.source[:1] == [BACKTRANSLATED]


class Augmented(NamedTuple):
    original: list[str]  # the source before text noise and sampling
    source: list[str]
    target: list[str]
    too_long: bool  # a drawn change was left out for want of room


@dataclass
class Augmenter:
    subwords: LearntSubwords
    noise: str = TRAINING_NOISE
    sampling: float = 0.0  # the chance that a source piece is split in two
    copy_rate: float = 0.0  # the share of pairs that get placeholders
    lexicon: Lexicon | None = None

    def __post_init__(self) -> None:
        self.rng, self.langs = Random(), (self.subwords.src, self.subwords.tgt)
        self._mixes: dict[str, NoiseMix] = {}
        self._mix(self.langs[0])  # a faulty spec should show at once

    def _mix(self, lang: str) -> NoiseMix:
        if lang not in self._mixes:
            self._mixes[lang] = NoiseMix(self.noise, self.rng, lang=lang, lexicon=self.lexicon)
        return self._mixes[lang]

    def __call__(
        self, source: list[str], target: list[str], *, seed: int, room: int, both_ways: bool = False
    ) -> Augmented:
        """Neither side grows beyond `room` pieces. The result depends on the arguments alone."""
        rng, encode, decode = self.rng, self.subwords.encode, self.subwords.decode
        rng.seed(seed)
        tags = source[:1] if source[:1] == [BACKTRANSLATED] else []
        source = source[len(tags) :]
        # A synthetic source is no text to learn to write.
        reverse = rng.random() < 0.5 and both_ways and not tags and len(target) < room
        if reverse:
            tags, source, target = [REVERSED], target, source
        src, tgt = self.langs[::-1] if reverse else self.langs
        source_room, too_long = room - len(tags), False

        if rng.random() < self.copy_rate:
            texts = with_signs(decode(source, src), decode(target, tgt), rng)
            signed = encode(texts[0], src), encode(texts[1], tgt)
            too_long = len(signed[0]) > source_room or len(signed[1]) > room
            source, target = (source, target) if too_long else signed
        noised = source
        if drawn := self._mix(src).draw():
            noised = encode(self._mix(src)(decode(source, src), drawn), src) or source
            if len(noised) > source_room:
                noised, too_long = source, True
        if self.sampling:
            noised = self._sampled(noised, source_room - len(noised))
        return Augmented(tags + source, tags + noised, target, too_long)

    def joined(self, pairs: Sequence[Pair]) -> Pair:
        """One pair that holds them all, as a line with missed sentence ends would."""
        sides = []
        for lines, lang in zip(zip(*pairs, strict=True), self.langs, strict=True):
            sentences = [self.subwords.decode(pieces, lang) for pieces in lines]
            sides.append(self.subwords.encode(sentence_space(lang).join(sentences), lang))
        tags = [BACKTRANSLATED] if pairs[0].is_synthetic else []
        return Pair(tags + sides[0], sides[1])

    def _sampled(self, pieces: list[str], spare: int) -> list[str]:
        """Undo merges at random. sentencepiece's own sampling cannot be seeded line by line."""
        done, waiting = [], pieces[::-1]
        while waiting:
            piece = waiting.pop()
            chosen = spare > 0 and self.rng.random() < self.sampling
            if chosen and (halves := self.subwords.halves(piece)):
                waiting += self.rng.choice(halves)[::-1]
                spare -= 1
            else:
                done.append(piece)
        return done
