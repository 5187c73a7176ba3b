"""Writes a report's files."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from ...storage.files import write_json, write_text
from .charts import noise_chart, training_chart
from .tables import as_latex, as_markdown, cost_table, score_tables

REPORT_FILES = ("report.html", "tables.md", "tables.tex")


def write_report(results: dict[str, Any], out: Path) -> None:
    tables, cost = list(score_tables(results)), cost_table(results)
    template = files(__package__).joinpath("page.html.jinja").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    charts = {"noise_chart": noise_chart(results), "training_chart": training_chart(results)}
    inline = {name: svg[svg.find("<svg") :] for name, svg in charts.items()}
    page = environment.from_string(template).render(results, tables=tables, cost=cost, **inline)
    tables += [cost] if cost else []
    write_json(out / "results.json", results)
    write_text(out / "tables.md", "\n".join(map(as_markdown, tables)))
    write_text(out / "tables.tex", "\n".join(map(as_latex, tables)))
    write_text(out / "report.html", page)
