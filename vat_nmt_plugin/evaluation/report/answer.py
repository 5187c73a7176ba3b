"""Who is more robust, to what, by how much, and whether that is chance: in sentences."""

from typing import Any

from ..conditions import CLEAN
from ..significance import LEVEL, verdict
from .names import NAMES, capitalised

Results = dict[str, Any]


def answers(results: Results) -> list[dict[str, Any]]:
    """One headline, with its details, for each system other than the baseline."""
    others = [name for name in results["systems"] if name != results["baseline"]]
    return [_against_baseline(results, name) for name in others] or [_alone(results)]


def _evidence(versus: dict[str, float]) -> str:
    p = versus.get("p_holm", versus["p"])
    doubt = "" if p < LEVEL else ", may be chance"
    bounds = f"95% interval {versus['low']:+.1f} to {versus['high']:+.1f}"
    return f"{versus['score']:+.1f}; {bounds}; p = {p:.3f}{doubt}"


def _against_baseline(results: Results, name: str) -> dict[str, Any]:
    baseline, system = results["baseline"], results["systems"][name]
    main, title = results["metric"], NAMES[results["metric"]]
    clean = system["conditions"].get(CLEAN, {}).get(main, {})
    robust, noisy = (system["overall"].get(metric, {}) for metric in ("robust", main))
    details = []
    for words, estimate, unit in (
        (f"Share of clean {title} kept under noise", robust, "%"),
        (f"{title} under noise", noisy, ""),
        (f"{title} on clean text", clean, ""),
    ):
        if versus := estimate.get("versus"):
            ours, theirs = estimate["score"], estimate["score"] - versus["score"]
            details.append(
                f"{capitalised(words)}: {ours:.1f}{unit} against {theirs:.1f}{unit} "
                f"({_evidence(versus)})."
            )
    tests = {
        results["conditions"][condition]["label"]: row[main]["versus"]
        for condition, row in system["conditions"].items()
        if "versus" in row[main]
    }
    for word, sign in (("Higher", 1), ("Lower", -1)):
        found = [(label, test["score"]) for label, test in tests.items() if verdict(test) == sign]
        if found:
            listing = (f"{x} ({gap:+.1f})" for x, gap in sorted(found, key=lambda f: -abs(f[1])))
            details.append(f"{word} {title} beyond chance on: {', '.join(listing)}.")
    used = [" and ".join(results["systems"][x].get("optimizers", [])) for x in (name, baseline)]
    if all(used) and used[0] != used[1]:
        details.append(
            f"{name} was trained with {used[0]} and {baseline} with {used[1]}, so part of any gap "
            "may be the optimiser's."
        )

    def sign_of(estimate: dict[str, Any]) -> int:
        return verdict(estimate.get("versus"))

    level = {1: "higher", -1: "lower"}.get(sign_of(noisy if "versus" in noisy else clean))
    if "versus" not in noisy and "versus" not in clean:
        headline = f"{name} and {baseline} share no translations of the main test set"
    elif "versus" not in noisy:
        scores = f"scores {level} than" if level else "does not differ beyond chance from"
        headline = f"{name} {scores} {baseline} on clean text; no added noise was compared"
    elif kept := sign_of(robust):
        headline = f"{name} is {'more' if kept > 0 else 'less'} robust than {baseline}"
        if level and sign_of(noisy) != kept:
            headline += f", yet scores {level} under noise"
    elif level:
        headline = f"{name} scores {level} than {baseline} under noise"
        if "versus" in robust:
            headline += ", but loses a similar share to it"
    else:
        headline = f"{name} and {baseline} do not differ in robustness beyond chance"
    return {"headline": f"{headline}.", "details": details}


def _alone(results: Results) -> dict[str, Any]:
    name, system = results["baseline"], results["systems"][results["baseline"]]
    rows, main = system["conditions"], results["metric"]
    first = CLEAN if CLEAN in rows else next(iter(rows))
    label = "clean text" if first == CLEAN else results["conditions"][first]["label"]
    headline = f"{name} scores {rows[first][main]['score']:.1f} {NAMES[main]} on {label}"
    if robust := system["overall"].get("robust"):
        headline += f" and keeps {robust['score']:.0f}% of that under noise"
    kept = sorted(
        (row["robust"]["score"], results["conditions"][condition]["label"])
        for condition, row in rows.items()
        if "robust" in row
    )
    weakest = ", ".join(f"{label} ({share:.0f}%)" for share, label in kept[:3])
    return {
        "headline": f"{headline}.",
        "details": [f"It keeps least under: {weakest}."] if kept else [],
    }
