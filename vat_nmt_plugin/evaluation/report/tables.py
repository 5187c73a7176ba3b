"""The report's tables, built once and written in three notations."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

from ..faults import NAMES as FAULTS
from ..significance import verdict
from .names import NAMES, capitalised

Results = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    text: str = "n/a"
    bounds: str = ""
    change: str = ""
    verdict: str = ""  # "better" or "worse" than the baseline beyond chance

    def __str__(self) -> str:
        change = f"({self.change}{'*' if self.verdict else ''})" if self.change else ""
        return " ".join(filter(None, (self.text, self.bounds, change)))


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: list[str]
    rows: list[tuple[str, list[Cell]]]


def _estimate(estimate: dict[str, Any] | float | None) -> Cell:
    if not isinstance(estimate, dict):
        return Cell() if estimate is None else Cell(f"{estimate:.1f}")
    text = f"{estimate['score']:.1f}" + (f" ± {estimate['sd']:.1f}" if "sd" in estimate else "")
    bounds = f"[{estimate['low']:.1f}, {estimate['high']:.1f}]"
    if not (versus := estimate.get("versus")):
        return Cell(text, bounds)
    word = {1: "better", -1: "worse", 0: ""}[verdict(versus)]
    return Cell(text, bounds, f"{round(versus['score'], 1) + 0:+.1f}", word)


def _fault_rate(rows: list[dict[str, Any]], fault: str) -> Cell:
    count, of = (sum(row["faults"][fault][key] for row in rows) for key in ("count", "of"))
    return Cell(f"{100 * count / of:.1f}%", f"{count:,} of {of:,}") if of else Cell()


def score_tables(results: Results) -> Iterator[Table]:
    systems, conditions = results["systems"], results["conditions"]

    def by_condition(metric: str) -> list[tuple[str, list[Cell]]]:
        found = {
            facts["label"]: [s["conditions"].get(name, {}).get(metric) for s in systems.values()]
            for name, facts in conditions.items()
        }
        found["mean under noise"] = [s["overall"].get(metric) for s in systems.values()]
        return [
            (label, [*map(_estimate, row)])
            for label, row in found.items()
            if any(x is not None for x in row)
        ]

    compared = (
        f"95% intervals in brackets; changes are against {results['baseline']}, * beyond chance."
    )
    compared = compared if len(systems) > 1 else "95% intervals in brackets."
    papers = "Over Moses tokens, for comparison with papers only. It is not sacreBLEU."
    main = results["metric"]
    kept = f"{capitalised(NAMES[main])} under noise as a percentage of that without it. {compared}"
    for metric, title, note in (
        (main, capitalised(NAMES[main]), compared),
        ("robust", "ROBUST", kept),
        *((x, capitalised(NAMES[x]), compared) for x in ("chrf", "accuracy") if x != main),
        ("consis", "CONSIS", "How far translations stay the same under noise, from 0 to 100."),
        ("tokenized_bleu", "Tokenised BLEU", papers),
        ("tokenized_lowercase_bleu", "Tokenised BLEU, lower-cased", papers),
    ):
        if rows := by_condition(metric):
            yield Table(title, note, ["Condition", *systems], rows)
    if main == "bleu":
        yield _fault_table(results)


def _fault_table(results: Results) -> Table:
    systems, conditions = results["systems"], results["conditions"]
    groups = {
        "without noise": [name for name, facts in conditions.items() if not facts["base"]],
        "with noise": [name for name, facts in conditions.items() if facts["base"]],
    }
    rows = [
        (
            f"{fault.replace('_', ' ').replace('urls', 'URLs')}, {group}",
            [
                _fault_rate([s["conditions"][n] for n in names if n in s["conditions"]], fault)
                for s in systems.values()
            ],
        )
        for fault in FAULTS
        for group, names in groups.items()
    ]
    note = "Shares of the numbers, URLs and lines in the input."
    return Table("Faults", note, ["Fault", *systems], [r for r in rows if set(r[1]) != {Cell()}])


def cost_table(results: Results) -> Table | None:
    unit = "Target tokens" if results["metric"] == "bleu" else "Labels"
    columns: dict[str, Callable[[dict[str, Any]], str]] = {
        "Updates logged": lambda run: f"{run['updates']:,}",
        "Minutes": lambda run: f"{run['seconds'] / 60:.1f}",
        f"{unit} per second": lambda run: f"{run['tokens_per_second']:,.0f}",
        "Precision": lambda run: run["precision"],
    }
    rows = [
        (name, [Cell(" / ".join(map(show, runs))) for show in columns.values()])
        for name, system in results["systems"].items()
        if (runs := system["training"])
    ]
    note = "From each run's log, so on whatever machine and load it had."
    return Table("Training cost", note, ["System", *columns], rows) if rows else None


def as_markdown(table: Table) -> str:
    def plain(text: object) -> str:
        return re.sub(r"([\\`*_|<>&~$!]|\](?=[(\[]))", r"\\\1", " ".join(str(text).split()))

    rows = [[plain(label), *map(plain, cells)] for label, cells in table.rows]
    body = tabulate(rows, [*map(plain, table.header)], "github", disable_numparse=True)
    return f"## {table.title}\n\n{plain(table.note)}\n\n{body}\n"


def as_latex(table: Table) -> str:
    def typeset(rows: list[list[str]], header: list[str]) -> str:
        return tabulate(rows, header, "latex_booktabs", disable_numparse=True)

    body = typeset([[label, *map(str, cells)] for label, cells in table.rows], table.header)
    comment = " ".join(f"{table.title}. {table.note}".split())
    # At the start of a row, [ and * would belong to the line break before it.
    body = re.sub(r"^ (?=[\[*])", " {}", body, flags=re.M)
    body = body.replace("±", r"$\pm$").replace("|", r"\textbar{}")
    return f"% {comment}\n{body}\n"
