"""Translating sentences so that their items survive, whatever the model makes of them.

The model gets up to three tries, with the items that it lost disguised further each time. What it
has to do without in the end is put back where the neighbouring words went.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .alignment import Alignment, units_of, without_each_unit
from .drafts import Disguise, Draft, Findings, draft_of, examine
from .items import APPENDAGES, Item
from .placeholders import SIGN
from .placing import Edit, insertions
from .sentence_model import Found, Question, SentenceModel, Translation
from .sentences import Segment

_TRIES = 3
# A model that can write these does so in the target language's own way.
_BETTER_SEEN = ("number", "symbol", "term")


class Translated(NamedTuple):
    best_first: list[Translation]
    seems_cut_short: bool


class _Accepted(NamedTuple):
    translation: Translation
    edits: list[Edit]


@dataclass
class _Job:
    segment: Segment
    disguises: list[Disguise]
    draft: Draft = field(default_factory=Draft)
    accepted: list[_Accepted] = field(default_factory=list)
    seems_cut_short: bool = False
    # Numbers that every output has, whatever the disguise, translate words such as "half past".
    insisted: set[frozenset[str]] | None = None


def translate_segments(
    model: SentenceModel, segments: Sequence[Segment], nbest: int
) -> list[Translated]:
    jobs = {
        segment: _Job(segment, [_first_disguise(item, segment, model) for item in segment.items])
        for segment in segments
        if segment.items
    }
    plain = [segment for segment in segments if not segment.items]
    searched = model.translate([*(segment.text for segment in plain), *_redrafted(jobs, model)])
    results = {
        segment: Translated([*map(_without_signs, found.best(nbest))], found.seems_cut_short)
        for segment, found in zip(plain, searched, strict=False)
    }
    waiting, searched = jobs, searched[len(plain) :]
    for tries in range(1, _TRIES + 2):
        for job, found in zip(waiting.values(), searched, strict=True):
            _judge(job, found, model, nbest, gives_up=tries == _TRIES)
        waiting = {segment: job for segment, job in waiting.items() if not job.accepted}
        searched = model.translate(_redrafted(waiting, model))
    results.update(zip(jobs, _restored(list(jobs.values()), model), strict=True))
    return [results[segment] for segment in segments]


def _without_signs(translation: Translation) -> Translation:
    """On text that is strange to it, a model can write a sign that it was never shown."""
    if SIGN not in translation.text:
        return translation
    return translation._replace(text=" ".join(translation.text.replace(SIGN, " ").split()))


def _first_disguise(item: Item, segment: Segment, model: SentenceModel) -> Disguise:
    at_an_edge = item.start == 0 or item.end == len(segment.text)
    if item.is_mark or (item.kind in APPENDAGES and at_an_edge):
        return Disguise.LEFT_OUT
    if not model.alphabet.knows_all(item.text) or item.kind == "overlong":
        return Disguise.STAND_IN
    if model.copies_signs and item.kind not in _BETTER_SEEN:
        return Disguise.STAND_IN
    return Disguise.NONE


def _redrafted(jobs: dict[Segment, _Job], model: SentenceModel) -> list[str]:
    for job in jobs.values():
        job.draft = draft_of(job.segment, job.disguises, model.src, model.copies_signs)
    return [job.draft.text for job in jobs.values()]


def _judge(job: _Job, found: Found, model: SentenceModel, nbest: int, *, gives_up: bool) -> None:
    """Accept the outputs that keep every item, or else disguise what the best of them lost."""
    examined: list[tuple[Translation, Findings]] = []
    for translation in found.best():
        findings = examine(job.draft, translation.text, model.src, model.tgt)
        examined.append((translation, findings))
        if not (findings.lost or findings.strays or findings.stray_numbers):
            job.accepted.append(_Accepted(translation, findings.edits))
        if len(job.accepted) == nbest:
            break
    job.seems_cut_short = found.seems_cut_short
    if job.accepted:
        return

    in_all = set.intersection(*({x.readings for x in seen.stray_numbers} for _, seen in examined))
    insisted = in_all & (job.insisted or set())
    job.insisted = in_all if job.insisted is None else insisted
    translation, findings = min(examined, key=lambda pair: len(pair[1].lost))
    # A stray number beside one that the model saw may be a garbled copy of it.
    suspects = [x.position for x in job.draft.slots if not x.stand_in and x.item.kind == "number"]
    to_disguise = findings.lost or (suspects if findings.stray_numbers else [])
    if not to_disguise:
        strays = [(x.start, x.end) for x in findings.stray_numbers if x.readings not in insisted]
        deletions = [_deleting(span, translation.text) for span in [*findings.strays, *strays]]
        job.accepted.append(_Accepted(translation, [*findings.edits, *deletions]))
    elif gives_up:
        job.disguises = [Disguise.LEFT_OUT] * len(job.disguises)
    else:
        for index in to_disguise:
            job.disguises[index] = Disguise(job.disguises[index] + 1)


def _deleting(span: tuple[int, int], text: str) -> Edit:
    """With one of the spaces beside it."""
    start, end = span
    if text[start - 1 : start] == " " and not text[end : end + 1].isalnum():
        return Edit(start - 1, end, "")
    return Edit(start, end + (start == 0 and text[end : end + 1] == " "), "")


def _restored(jobs: list[_Job], model: SentenceModel) -> Iterator[Translated]:
    pairs = [
        (job.draft.text, accepted.translation.text)
        for job in jobs
        if job.draft.has_inner_gaps
        for accepted in job.accepted
    ]
    questions = [
        Question(without_each_unit(source), target, [end for _, end in units_of(target)])
        for source, target in pairs
    ]
    answers = dict(zip(pairs, model.log_probabilities(questions), strict=True))
    for job in jobs:
        source, translations = job.draft.text, []
        for (target, score), edits in job.accepted:
            if job.draft.left_out:
                alignment = Alignment.of(source, target, answers.get((source, target)))
                edits = [*insertions(job.draft.left_out, alignment, target), *edits]
            translations.append(Translation(_edited(target, edits), score))
        yield Translated(translations, job.seems_cut_short)


def _edited(text: str, edits: list[Edit]) -> str:
    """An insertion inside a stretch that is replaced comes after it."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start)):
        parts += [text[done:start], new]
        done = max(done, end)
    edited = ""
    for part in (*parts, text[done:]):
        if edited[-1:].isdecimal() and part[:1].isdecimal():  # they would read as another number
            edited += " "
        edited += part
    return edited.strip(" ")
