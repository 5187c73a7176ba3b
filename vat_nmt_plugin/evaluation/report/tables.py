"""The report's tables, built once and written in three notations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tabulate import tabulate

from ..conditions import CLEAN
from ..faults import NAMES as FAULTS
from ..results import Estimate, Results, Scores
from ..significance import verdict
from .names import NAMES, capitalised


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


def score_tables(results: Results) -> Iterator[Table]:
    """The absolute scores come before any ratio."""
    compared = "95% intervals in brackets."
    if len(results.systems) > 1:
        compared = f"{compared[:-1]}; changes are against {results.baseline}, * beyond chance."
    main = capitalised(NAMES[results.metric])
    others = [metric for metric in NAMES if metric != results.metric]
    papers = "Over Moses tokens, for comparison with papers only. It is not sacreBLEU."
    for metric, title, note in (
        (results.metric, main, compared),
        *((metric, capitalised(NAMES[metric]), compared) for metric in others),
        ("robust", "ROBUST", f"{main} under noise as a percentage of that without it. {compared}"),
        ("consis", "CONSIS", "How far translations stay the same under noise, from 0 to 100."),
        ("tokenized_bleu", "Tokenised BLEU", papers),
        ("tokenized_lowercase_bleu", "Tokenised BLEU, lower-cased", papers),
    ):
        if rows := _by_condition(results, metric):
            yield Table(title, note, ["Condition", *results.systems], rows)
    if faults := _fault_rows(results):
        note = (
            "Shares of the numbers, URLs, other items (such as tags and variables) and lines in "
            "the input. Content counts as dropped where a line is under half as long as its"
            " reference."
        )
        yield Table("Faults", note, ["Fault", *results.systems], faults)


def summary_table(results: Results) -> Table:
    rows = []
    for name, system in results.systems.items():
        sides = system.conditions.get(CLEAN, Scores()), system.overall
        rows.append((name, [Cell(_cell(scores.of(results.metric)).text) for scores in sides]))
    title = NAMES[results.metric]
    header = ["System", f"{capitalised(title)} on clean text", f"{capitalised(title)} under noise"]
    return Table("", "", header, rows)


def cost_table(results: Results) -> Table | None:
    rows = []
    for name, system in results.systems.items():
        if logs := system.training:
            columns = (
                [f"{log.updates:,}" for log in logs],
                [f"{log.seconds / 60:.1f}" for log in logs],
                [f"{log.tokens_per_second:,.0f}" for log in logs],
                [log.precision for log in logs],
            )
            rows.append((name, [Cell(" / ".join(column)) for column in columns]))
    unit = "Target tokens" if results.metric == "bleu" else "Labels"
    header = ["System", "Updates logged", "Minutes", f"{unit} per second", "Precision"]
    note = "From each run's log, so on whatever machine and load it had."
    return Table("Training cost", note, header, rows) if rows else None


def _by_condition(results: Results, metric: str) -> list[tuple[str, list[Cell]]]:
    systems = results.systems.values()
    scores = [
        (facts.label, [system.conditions.get(name, Scores()) for system in systems])
        for name, facts in results.conditions.items()
    ]
    scores.append(("mean under noise", [system.overall for system in systems]))
    rows = [(label, [_cell(own.of(metric)) for own in row]) for label, row in scores]
    return [row for row in rows if set(row[1]) != {Cell()}]


def _cell(estimate: Estimate | float | None) -> Cell:
    if not isinstance(estimate, Estimate):
        return Cell() if estimate is None else Cell(f"{estimate:.1f}")
    text = f"{estimate.score:.1f}"
    if estimate.sd is not None:
        text += f" ± {estimate.sd:.1f}"
    bounds = f"[{estimate.low:.1f}, {estimate.high:.1f}]"
    if not estimate.versus:
        return Cell(text, bounds)
    word = {1: "better", -1: "worse", 0: ""}[verdict(estimate.versus)]
    return Cell(text, bounds, f"{round(estimate.versus.score, 1) + 0:+.1f}", word)


def _fault_rows(results: Results) -> list[tuple[str, list[Cell]]]:
    groups: dict[str, list[str]] = {"without noise": [], "with noise": []}
    for name, facts in results.conditions.items():
        groups["with noise" if facts.base or facts.kind else "without noise"].append(name)
    rows = []
    for fault in FAULTS:
        words = fault.replace("_", " ").replace("urls", "URLs")
        for group, names in groups.items():
            cells = [
                _fault_rate([system.conditions.get(name, Scores()) for name in names], fault)
                for system in results.systems.values()
            ]
            if set(cells) != {Cell()}:
                rows.append((f"{words}, {group}", cells))
    return rows


def _fault_rate(conditions: list[Scores], fault: str) -> Cell:
    counts = [scores.faults[fault] for scores in conditions if scores.faults]
    happened, could = sum(x.count for x in counts), sum(x.of for x in counts)
    return Cell(f"{100 * happened / could:.1f}%", f"{happened:,} of {could:,}") if could else Cell()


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
