"""The sentences on which systems differ most, with the noise marked."""

import heapq
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from .comparison import Comparison
from .results import Example, Output

_SHOWN = 8
_LONGEST_MARKED = 300  # words; the matcher's time grows with the square


class _Contrast(NamedTuple):
    """One line, as the baseline and a rival have it. Each is a system and a condition."""

    line: int
    sides: tuple[tuple[str, str], tuple[str, str]]
    scores: tuple[float, float]

    @property
    def gap(self) -> float:
        return self.scores[1] - self.scores[0]


def telling_examples(comparison: Comparison) -> list[Example]:
    """Half where the baseline loses most and half where it wins, from different conditions.

    With one system: where the noise costs it most.
    """
    has_rivals = len(comparison.outputs) > 1
    for_each_side = _SHOWN // 2 if has_rivals else _SHOWN
    for_each_condition = max(1, _SHOWN // len(comparison.conditions))
    sides, slots = Counter[bool](), Counter[tuple[bool, str]]()
    examples, shown = [], set()
    for contrast in sorted(_contrasts(comparison), key=lambda contrast: -abs(contrast.gap)):
        name, loses = contrast.sides[0][1], contrast.gap > 0
        sentence = comparison.conditions[name].root.name, contrast.line
        has_room = sides[loses] < for_each_side and slots[loses, name] < for_each_condition
        if (loses or has_rivals) and has_room and sentence not in shown:
            sides[loses] += 1
            slots[loses, name] += 1
            shown.add(sentence)
            examples.append(_example(comparison, contrast))
    return examples


def _contrasts(comparison: Comparison) -> Iterator[_Contrast]:
    """The sharpest of each condition, in both directions."""
    baseline, outputs = comparison.baseline, comparison.outputs
    others = [system for system in outputs if system != baseline]
    for name, condition in comparison.conditions.items():
        for rival in [(system, name) for system in others] or [(baseline, condition.root.name)]:
            sides = (baseline, name), rival
            if not all(text in outputs[system] for system, text in sides):
                continue
            pairs = zip(*(_segment_scores(comparison, *side) for side in sides), strict=True)
            found = [_Contrast(line, sides, (a, b)) for line, (a, b) in enumerate(pairs) if a != b]
            for extremes in (heapq.nlargest, heapq.nsmallest):
                yield from extremes(2 * _SHOWN, found, key=lambda contrast: contrast.gap)


def _segment_scores(comparison: Comparison, system: str, name: str) -> list[float]:
    metric = comparison.task.sentence_metric
    statistics = comparison.statistics(system, metric, name)[0]
    return comparison.scorer(metric, name).scores(statistics).tolist()


def _example(comparison: Comparison, contrast: _Contrast) -> Example:
    name, line = contrast.sides[0][1], contrast.line
    condition, outputs = comparison.conditions[name], []
    for (system, text), score in zip(contrast.sides, contrast.scores, strict=True):
        label = system if text == name else f"{system}, without noise"
        output = Output(label, comparison.outputs[system][text][0][line])
        setattr(output, comparison.task.sentence_metric, score)
        outputs.append(output)
    source = mark_changes(condition.root.sources[line], condition.sources[line])
    return Example(name, line + 1, source, condition.references[0][line], outputs)


def mark_changes(clean: str, noisy: str) -> list[tuple[str, str]]:
    """The noisy line in stretches that are "same" or "changed", and the words it "lost"."""
    before, after = clean.split(), noisy.split()
    if len(before) > _LONGEST_MARKED:
        return [("same" if before == after else "changed", noisy)]
    kinds = {"equal": "same", "delete": "lost"}
    return [
        (kinds.get(step, "changed"), " ".join(after[c:d] or before[a:b]))
        for step, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    ]
