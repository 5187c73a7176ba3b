"""The report's charts, as SVG."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..conditions import CLEAN
from ..results import Results, Scores, SystemResults
from .names import NAMES, capitalised

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#555555", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", ":", "-.")
_STYLE = {
    **{"svg.fonttype": "none", "svg.hashsalt": "report", "text.parse_math": False, "font.size": 10},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "grid.alpha": 0.25},
}
_PANELS_ACROSS = 3


class _Style(TypedDict):
    color: str
    linestyle: str


def noise_chart(results: Results) -> str:
    """The score against the rate: a panel for each kind with several rates, or else for all."""
    by_kind: dict[str, dict[float, str]] = {}
    for name, facts in results.conditions.items():
        if facts.base and facts.kind:
            by_kind.setdefault(facts.kind, {0.0: CLEAN})[facts.rate or 0.0] = name
    by_kind = {kind: names for kind, names in by_kind.items() if len(names) > 2} or by_kind
    svg = io.StringIO()
    with _panels(len(by_kind), results, svg) as panels:
        for panel, (kind, names) in zip(panels, by_kind.items(), strict=True):
            for style, system in _styled(results):
                points = []
                for rate, name in sorted(names.items()):
                    if estimate := system.conditions.get(name, Scores()).of(results.metric):
                        points.append((100 * rate, estimate.score, estimate.low, estimate.high))
                if points:
                    rates, scores, low, high = np.array(points).T
                    panel.plot(rates, scores, marker="o", markersize=4, **style)
                    panel.fill_between(
                        rates, low, high, color=style["color"], alpha=0.1, linewidth=0
                    )
            panel.set(
                title=kind,
                xlabel="Words hit (%)",
                ylabel=capitalised(NAMES[results.metric]),
                xticks=[100 * rate for rate in names],
            )
    return svg.getvalue()


def training_chart(results: Results) -> str:
    titles = {"train_nll": "Training", "valid_nll": "Development"}
    svg = io.StringIO()
    has_logs = any(system.training for system in results.systems.values())
    with _panels(len(titles) if has_logs else 0, results, svg) as panels:
        for panel, (name, title) in zip(panels, titles.items(), strict=False):
            for style, system in _styled(results):
                for curve in filter(None, (getattr(log, name) for log in system.training)):
                    panel.plot(*zip(*curve, strict=True), linewidth=1.2, **style)
            panel.set(title=title, xlabel="Updates", ylabel="Bits per token, unsmoothed")
    return svg.getvalue()


def _styled(results: Results) -> Iterator[tuple[_Style, SystemResults]]:
    for index, system in enumerate(results.systems.values()):
        dashes, colour = divmod(index, len(_COLOURS))
        yield _Style(color=_COLOURS[colour], linestyle=_DASHES[dashes % len(_DASHES)]), system


@contextmanager
def _panels(count: int, results: Results, svg: io.StringIO) -> Iterator[list[Axes]]:
    if not count:
        yield []
        return
    across, down = min(count, _PANELS_ACROSS), -(-count // _PANELS_ACROSS)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        figure = Figure(figsize=(min(5 * across, 9), 3.2 * down), layout="constrained")
        yield [figure.add_subplot(down, across, index + 1) for index in range(count)]
        handles = [figure.axes[0].plot([], [], **style)[0] for style, _ in _styled(results)]
        names = [f" {name}" for name in results.systems]
        # Above the panels, which then keep their width on a narrow screen.
        figure.legend(
            handles, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False
        )
        figure.savefig(
            svg,
            format="svg",
            bbox_inches="tight",
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
