"""Who is more robust, to what, by how much, and whether that is chance: in sentences."""

from ..conditions import CLEAN
from ..results import Answer, Gap, Results, Scores
from ..significance import LEVEL, verdict
from .names import NAMES, capitalised

# By the signs of two gaps: in the score under noise, and in the share of the clean score kept.
# A system that says nothing useful loses nothing to noise, so a share alone earns no verdict.
_UNDER_NOISE = {
    (1, 1): "{name} is more robust than {baseline}",
    (1, 0): "{name} scores higher than {baseline} under noise, but loses a similar share to it",
    (1, -1): "{name} scores higher than {baseline} under noise, but loses a larger share to it",
    (1, None): "{name} scores higher than {baseline} under noise",
    (0, 1): "{name} loses a smaller share to noise than {baseline}, but scores no higher under it",
    (0, 0): "{name} and {baseline} do not differ in robustness beyond chance",
    (0, -1): "{name} loses a larger share to noise than {baseline}, but scores no lower under it",
    (0, None): "{name} and {baseline} do not differ in robustness beyond chance",
    (-1, 1): "{name} scores lower than {baseline} under noise",
    (-1, 0): "{name} scores lower than {baseline} under noise, but loses a similar share to it",
    (-1, -1): "{name} is less robust than {baseline}",
    (-1, None): "{name} scores lower than {baseline} under noise",
}
_ON_CLEAN_TEXT = {
    1: "{name} scores higher than {baseline}",
    0: "{name} does not differ beyond chance from {baseline}",
    -1: "{name} scores lower than {baseline}",
}


def answers(results: Results) -> list[Answer]:
    """One headline, with its details, for each system other than the baseline."""
    others = [name for name in results.systems if name != results.baseline]
    found = [_against_baseline(results, name) for name in others] or [_alone(results)]
    for facts in results.conditions.values():
        if facts.seen_in_training:
            name = results.test_set if facts.label == CLEAN else facts.label
            found[-1].details.append(
                f"Left out of {name}, since a system was trained on them: "
                f"{facts.seen_in_training:,} of {facts.lines + facts.seen_in_training:,} lines."
            )
    return found


def _against_baseline(results: Results, name: str) -> Answer:
    system, metric, title = results.systems[name], results.metric, NAMES[results.metric]
    clean = system.conditions.get(CLEAN, Scores())
    details = []
    for words, estimate, unit in (
        (f"{title} under noise", system.overall.of(metric), ""),
        (f"{title} on clean text", clean.of(metric), ""),
        (f"Share of clean {title} kept under noise", system.overall.robust, "%"),
    ):
        if estimate and estimate.versus:
            ours, theirs = estimate.score, estimate.score - estimate.versus.score
            details.append(
                f"{capitalised(words)}: {ours:.1f}{unit} against {theirs:.1f}{unit} "
                f"({_evidence(estimate.versus)})."
            )
    details += _conditions_won_and_lost(results, name)

    ours_by = " and ".join(system.optimizers)
    theirs_by = " and ".join(results.systems[results.baseline].optimizers)
    if ours_by and theirs_by and ours_by != theirs_by:
        details.append(
            f"{name} was trained with {ours_by} and {results.baseline} with {theirs_by}, so part "
            "of any gap may be the optimiser's."
        )
    overall = system.overall
    headline = _headline(clean.versus(metric), overall.versus(metric), overall.versus("robust"))
    return Answer(headline.format(name=name, baseline=results.baseline) + ".", details)


def _headline(clean: Gap | None, noisy: Gap | None, share: Gap | None) -> str:
    if noisy:
        return _UNDER_NOISE[verdict(noisy), verdict(share) if share else None]
    if clean:
        return f"{_ON_CLEAN_TEXT[verdict(clean)]} on clean text; no added noise was compared"
    return "{name} and {baseline} share no translations of the main test set"


def _evidence(gap: Gap) -> str:
    doubt = "" if gap.corrected_p < LEVEL else ", may be chance"
    bounds = f"95% interval {gap.low:+.1f} to {gap.high:+.1f}"
    return f"{gap.score:+.1f}; {bounds}; p = {gap.corrected_p:.3f}{doubt}"


def _conditions_won_and_lost(results: Results, name: str) -> list[str]:
    gaps = {}
    for condition, scores in results.systems[name].conditions.items():
        if gap := scores.versus(results.metric):
            gaps[results.conditions[condition].label] = gap
    widest_first = sorted(gaps.items(), key=lambda item: -abs(item[1].score))
    sentences = []
    for word, sign in (("Higher", 1), ("Lower", -1)):
        found = [
            f"{label} ({gap.score:+.1f})" for label, gap in widest_first if verdict(gap) == sign
        ]
        if found:
            sentences.append(
                f"{word} {NAMES[results.metric]} beyond chance on: {', '.join(found)}."
            )
    return sentences


def _alone(results: Results) -> Answer:
    name, system = results.baseline, results.systems[results.baseline]
    first = CLEAN if CLEAN in system.conditions else next(iter(system.conditions))
    label = "clean text" if first == CLEAN else results.conditions[first].label
    headline = f"{name} scores {results.score(name, first):.1f} {NAMES[results.metric]} on {label}"
    if system.overall.robust:
        headline += f" and keeps {system.overall.robust.score:.0f}% of that under noise"
    kept = sorted(
        (scores.robust.score, results.conditions[condition].label)
        for condition, scores in system.conditions.items()
        if scores.robust
    )
    weakest = ", ".join(f"{label} ({share:.0f}%)" for share, label in kept[:3])
    return Answer(f"{headline}.", [f"It keeps least under: {weakest}."] if kept else [])
