"""Saliency maps as a figure: latent parts by source tokens, one panel for each model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

FORMATS = ("png", "pdf", "svg")
_CELL_INCHES = 0.34
# Users' text is not TeX, and publishers reject Type 3 fonts.
_STYLE = {"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42, "axes.linewidth": 0.6}


@dataclass(frozen=True)
class SaliencyMap:
    model: str
    translation: str
    tokens: list[str]
    parts: list[str]
    influence: list[list[float]]  # [parts, tokens]

    def shares(self) -> np.ndarray:
        """Each row sums to 1, because parts and models differ in scale."""
        values = np.array(self.influence)
        return values / values.sum(1, keepdims=True).clip(1e-30)


def draw_heat_maps(maps: Sequence[SaliencyMap], path: Path, file_format: str) -> None:
    columns = [len(m.tokens) for m in maps]
    longest_label = max(len(token) for m in maps for token in m.tokens)
    width = sum(max(count * _CELL_INCHES, 1.5) + 0.7 for count in columns) + 1.0
    height = max(len(m.parts) for m in maps) * _CELL_INCHES + 0.055 * longest_label + 0.6
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("once", "Glyph .* missing")
        figure = Figure(figsize=(width, height), layout="constrained")
        panels = figure.subplots(1, len(maps), width_ratios=columns, squeeze=False)[0]
        highest = max(m.shares().max() for m in maps)
        for panel, m in zip(panels, maps, strict=True):
            cells = panel.pcolormesh(
                m.shares(), cmap="Blues", vmin=0, vmax=highest, edgecolors="white", linewidth=0.5
            )
            for (row, column), share in np.ndenumerate(m.shares()):
                colour = "white" if share > 0.6 * highest else "black"
                style = {"ha": "center", "va": "center", "fontsize": 6.5, "color": colour}
                panel.text(column + 0.5, row + 0.5, f"{100 * share:.1f}", style)
            panel.invert_yaxis()
            panel.set_title(m.model, fontsize=10)
            panel.set_yticks(np.arange(len(m.parts)) + 0.5, m.parts)
            panel.set_xticks(np.arange(len(m.tokens)) + 0.5, _labels(m.tokens), rotation=45)
            for label in panel.get_xticklabels():
                label.set(horizontalalignment="right", rotation_mode="anchor")
            panel.tick_params(length=0)
            panel.spines[:].set_visible(False)
        bar = figure.colorbar(
            cells, ax=panels, pad=0.015, aspect=12, format=PercentFormatter(1, decimals=0)
        )
        bar.set_label("Share of influence")
        bar.ax.spines[:].set_visible(False)
        figure.savefig(path, format=file_format, dpi=300, bbox_inches="tight", pad_inches=0.04)


def _labels(pieces: list[str]) -> list[str]:
    """Pieces without the subword tools' marks. A hyphen shows where a word goes on."""
    marks_starts = pieces[0].startswith("▁")
    labels = []
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
        text = piece.removeprefix("▁") if marks_starts else piece.removesuffix("@@")
        goes_on = following[:1].isalnum() and text[-1:].isalnum() if marks_starts else text != piece
        labels.append(f"{text}-" if goes_on else text or "␣")
    return labels
