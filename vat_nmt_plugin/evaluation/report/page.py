"""A report's files."""

from collections.abc import Mapping, Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from ...storage.records import as_json
from ..conditions import Condition
from ..outputs import Outputs
from ..results import Results
from ..systems import System
from .charts import noise_chart, training_chart
from .tables import as_latex, as_markdown, cost_table, score_tables, summary_table

RESULTS, PAGE = "results.json", "report.html"
REPORT_FILES = (RESULTS, "tables.md", "tables.tex", PAGE)


def report_files(results: Results) -> dict[str, str]:
    """Each file's name and text."""
    tables, cost = list(score_tables(results)), cost_table(results)
    template = files(__package__).joinpath("page.html.jinja").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = environment.from_string(template).render(
        results=results,
        summary=summary_table(results),
        tables=tables,
        cost=cost,
        noise_chart=_inline(noise_chart(results)),
        training_chart=_inline(training_chart(results)),
    )
    tables += [cost] if cost else []
    markdown, latex = "\n".join(map(as_markdown, tables)), "\n".join(map(as_latex, tables))
    return dict(zip(REPORT_FILES, (as_json(results), markdown, latex, page), strict=True))


def text_files(
    systems: Sequence[System], conditions: Sequence[Condition], outputs: Mapping[str, Outputs]
) -> dict[str, str]:
    """What went into the systems, and what came out of those that are one model."""
    lines = {f"inputs/{condition.name}.txt": condition.sources for condition in conditions}
    for system in systems:
        if len(system.models) == 1:
            for name, (own,) in outputs[system.name].items():
                lines[f"outputs/{system.folder_name}/{name}.txt"] = own
    return {name: "\n".join([*own, ""]) for name, own in lines.items()}


def _inline(svg: str) -> str:
    return svg[svg.find("<svg") :]
