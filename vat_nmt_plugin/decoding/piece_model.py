"""A subword model and a decoder, together a model of sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from tqdm import tqdm

from ..errors import UserError
from ..text.case_markers import MARKERS
from ..text.sentence_model import Question, Translation
from ..text.subwords import Subwords
from ..text.unicode_form import Alphabet
from ..text.words import loops
from .search import Beam, Decoder, Limit, Pieces, longest_output, usual_output

LONGEST_SENTENCE = 250  # pieces; `prepare` drops longer ones by default, so no model knows them
# From this length on, an output of less than this share of it has probably dropped a clause.
_LONG_SOURCE, _LEAST_SHARE = 40, 0.5
_SCORED_AT_ONCE = 5_000  # pairs


@dataclass(frozen=True)
class _Found:
    """An output becomes text only when someone asks for it."""

    model: "PieceModel"
    source: Pieces
    outputs: Sequence[Pieces]
    scores: Sequence[float]

    @property
    def seems_cut_short(self) -> bool:
        if len(self.source) < _LONG_SOURCE:
            return False
        read, written = (sum(x not in MARKERS for x in y) for y in (self.source, self.outputs[0]))
        return read >= _LONG_SOURCE and written < _LEAST_SHARE * read

    def best(self, count: int | None = None) -> list[Translation]:
        found: dict[str, Translation] = {}
        for output, score in zip(self.outputs, self.scores, strict=True):
            text = self.model.subwords.decode(output, self.model.tgt)
            found.setdefault(text, Translation(text, score))
            if len(found) == count:
                break
        return list(found.values())


@dataclass
class PieceModel:
    subwords: Subwords
    decoder: Decoder
    alphabet: Alphabet
    copies_signs: bool = False
    source_tags: Pieces = ()
    target_tags: Pieces = ()

    def __post_init__(self) -> None:
        self.src, self.tgt = self.subwords.src, self.subwords.tgt
        self._room = self.decoder.positions - 1 - len(self.source_tags)
        self._longest = min(LONGEST_SENTENCE, self._room)

    def fits(self, sentence: str) -> bool:
        # A piece holds a byte at least, and each word may have a case marker and a space's piece.
        if len(sentence.encode(errors="replace")) + 2 * sentence.count(" ") + 2 <= self._longest:
            return True
        return len(self._pieces(sentence)) <= self._longest

    def translate(self, sentences: Sequence[str]) -> list[_Found]:
        # Only a single word can still be too long here, and only for a model with few positions.
        return self._search([self._pieces(sentence)[: self._room] for sentence in sentences])

    def translate_as_is(self, lines: Sequence[str]) -> list[_Found]:
        sources = [tuple(self.subwords.encode(line, self.src)) for line in lines]
        for line, source in zip(lines, sources, strict=True):
            if len(source) > self._room:
                raise UserError(
                    f"the line that begins {line[:40]!r} has {len(source):,} subwords, and the "
                    f"model takes {self._room:,}; split it, or leave out --as-is"
                )
        return self._search(sources)

    def log_probabilities(self, questions: Sequence[Question]) -> list[np.ndarray | None]:
        answers: list[np.ndarray | None] = []
        group: list[Question] = []
        for question in questions:
            group.append(question)
            if sum(len(x.sources) for x in group) >= _SCORED_AT_ONCE:
                answers += self._answer(group)
                group = []
        return answers + self._answer(group)

    def _answer(self, questions: list[Question]) -> list[np.ndarray | None]:
        targets = [(*self.target_tags, *self._target_pieces(x.target)) for x in questions]
        answerable = [0 < len(target) <= self._room for target in targets]
        pairs = [
            ((*self.source_tags, *self._pieces(source)[: self._room]), target)
            for question, target, wanted in zip(questions, targets, answerable, strict=True)
            for source in (question.sources if wanted else ())
        ]
        rows = iter(self.decoder.log_probabilities(pairs) if pairs else ())
        return [
            self._by_stretch(question, np.array([next(rows) for _ in question.sources]))
            if wanted
            else None
            for question, wanted in zip(questions, answerable, strict=True)
        ]

    def _by_stretch(self, question: Question, by_piece: np.ndarray) -> np.ndarray:
        """From [sources, pieces] to [sources, stretches]. Two stretches can share a piece."""
        by_piece = by_piece[:, len(self.target_tags) :]
        counts = [len(self._target_pieces(question.target[:end])) for end in question.ends]
        borders = np.maximum.accumulate([0, *counts]).clip(max=by_piece.shape[1])
        sums = np.zeros((len(by_piece), len(counts)))
        for stretch, (first, last) in enumerate(pairwise(borders)):
            sums[:, stretch] = by_piece[:, min(first, last - 1) : last].sum(1)
        return sums

    def _pieces(self, sentence: str) -> Pieces:
        return tuple(self.subwords.encode_by_words(self.alphabet.spell(sentence), self.src))

    def _target_pieces(self, text: str) -> Pieces:
        return self.subwords.encode(text, self.tgt)

    def _search(self, sources: Sequence[Pieces]) -> list[_Found]:
        found: dict[Pieces, _Found] = {(): _Found(self, (), [()], [0.0])}
        waiting = sorted(dict.fromkeys(filter(None, sources)), key=len, reverse=True)
        # A model that loops would spend most of its time on the last two thirds of the limit.
        samples = self.decoder.settings.sample_from is not None
        for limit in (longest_output,) if samples else (usual_output, longest_output):
            found.update(self._finished(waiting, limit))
            waiting = [source for source in waiting if source not in found]
        return [found[source] for source in sources]

    def _finished(
        self, longest_first: list[Pieces], limit: Limit
    ) -> Iterator[tuple[Pieces, _Found]]:
        """The results that a higher limit would not change, or only by a longer loop."""
        if not longest_first:
            return
        batches = list(self._batches([(*self.source_tags, *x) for x in longest_first]))
        beams = chain.from_iterable(self.decoder.decode(batches, limit, self.target_tags))
        shown = tqdm(beams, "translating", len(longest_first), disable=None, leave=False, delay=1)
        for source, beam in zip(longest_first, shown, strict=True):
            # A batch's limit is that of its longest source, on which a result must not depend.
            most = limit(len(source))
            outputs = [output[len(self.target_tags) : most] for output in beam.outputs]
            found = _Found(self, source, outputs, beam.scores)
            if limit is longest_output or _ended(beam, most) or self._began_to_loop(found):
                yield source, found

    def _began_to_loop(self, found: _Found) -> bool:
        source = self.subwords.decode(found.source, self.src)
        return loops(found.best(1)[0].text) and not loops(source)

    def _batches(self, longest_first: list[Pieces]) -> Iterator[list[Pieces]]:
        start = 0
        while start < len(longest_first):
            cost = (len(longest_first[start]) + 1) * self.decoder.settings.beam
            end = start + max(self.decoder.batch_pieces // cost, 1)
            yield longest_first[start:end]
            start = end


def _ended(beam: Beam, most: int) -> bool:
    return not beam.was_cut and len(beam.outputs[0]) <= most
