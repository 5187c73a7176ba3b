"""The sentences on which systems differ most, with the noise marked."""

from difflib import SequenceMatcher
from typing import Any

from .comparison import Comparison

_SHOWN = 8
_LONGEST_MARKED = 300  # words; the matcher's time grows with the square


def telling_examples(comparison: Comparison) -> list[dict[str, Any]]:
    """Half where the baseline loses most and half where it wins, from different conditions.

    With one system: where the noise costs it most.
    """
    baseline, outputs = comparison.baseline, comparison.outputs
    others = [system for system in outputs if system != baseline]
    gaps = []
    for name, condition in comparison.conditions.items():
        rivals = [(system, name) for system in others] or [(baseline, condition.root.name)]
        for rival in rivals:
            pair = (baseline, name), rival
            if rival != pair[0] and all(text in outputs[system] for system, text in pair):
                first, second = (_segment_scores(comparison, *side) for side in pair)
                gaps += [
                    (b - a, name, line, pair, (a, b))
                    for line, (a, b) in enumerate(zip(first, second, strict=True))
                ]
    gaps.sort(key=lambda gap: -abs(gap[0]))
    examples, lines = [], set()
    slots: list[tuple[bool, str]] = []
    most = max(1, _SHOWN // len(comparison.conditions))
    for gap, name, line, pair, scores in gaps:
        condition, slot = comparison.conditions[name], (gap > 0, name)
        side_is_full = sum(ahead == slot[0] for ahead, _ in slots) >= _SHOWN // (2 if others else 1)
        wanted = gap > 0 or (gap < 0 and others)
        if (
            not wanted
            or side_is_full
            or slots.count(slot) >= most
            or (condition.root.name, line) in lines
        ):
            continue
        slots.append(slot)
        lines.add((condition.root.name, line))
        translations = [
            {
                "system": system if text == name else f"{system}, without noise",
                "text": outputs[system][text][0][line],
                comparison.sentence_metric: score,
            }
            for (system, text), score in zip(pair, scores, strict=True)
        ]
        examples.append(
            {
                "condition": name,
                "line": line + 1,
                "source": mark_changes(condition.root.sources[line], condition.sources[line]),
                "reference": condition.references[0][line],
                "translations": translations,
            }
        )
    return examples


def _segment_scores(comparison: Comparison, system: str, name: str) -> list[float]:
    metric = comparison.sentence_metric
    statistics = comparison.statistics(system, metric, name)[0]
    return comparison.scorer(metric, name).scores(statistics).tolist()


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
