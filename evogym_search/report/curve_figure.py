"""The figure that compares one task's groups."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from evogym_search.files.figure_style import COLOURS, as_svg, figure_style, wrapped
from evogym_search.report.curves import Curve, fitness_curve
from evogym_search.report.grouping import Comparison

COSTS = {"episodes": "episodes", "env_steps": "control steps", "seconds": "time"}

_SECONDS_IN = {"h": 3600, "min": 60, "s": 1}
_MARKERS = ("", "s", "^", "D", "v", "P", "X", "*")  # for when the colours run out
_HEIGHT = 2.9  # inches, without the legend
_PARTIAL = (0, (4, 2))


def _draw(axes: Axes, curve: Curve, unit: float, index: int) -> Line2D:
    cost, colour = curve.cost / unit, COLOURS[index % len(COLOURS)]
    marker = _MARKERS[index // len(COLOURS) % len(_MARKERS)]
    complete = int(curve.is_complete.sum())  # runs only ever drop out
    whole, partial = slice(complete), slice(max(complete - 1, 0), None)
    if curve.runs > 1:
        band = cost[whole], curve.lower[whole], curve.upper[whole]
        axes.fill_between(*band, step="post", color=colour, alpha=0.18, linewidth=0)
    if np.isfinite(curve.median).sum() == 1:  # a line through one point would not show
        axes.plot(cost, curve.median, marker or "o", color=colour, markersize=4)
    look = {"color": colour, "marker": marker, "markersize": 4, "markevery": len(cost) // 6 + 1}
    (line,) = axes.step(cost[whole], curve.median[whole], where="post")
    line.update(look)
    if complete < len(cost):
        (rest,) = axes.step(cost[partial], curve.median[partial], where="post", linestyle=_PARTIAL)
        rest.update(look | {"linewidth": 1.1})
    return line


def curve_figure(comparison: Comparison, cost: str, labels: Sequence[str]) -> bytes | None:
    """An SVG, or None with nothing to draw. A group's place in `labels` decides its colour."""
    found = [(group.label, fitness_curve(group.runs, cost)) for group in comparison.groups]
    curves = [(label, c) for label, c in found if c and np.isfinite(c.median).any()]
    if not curves:
        return None
    name, unit = COSTS[cost], 1
    if cost == "seconds":
        longest = max(curve.cost[-1] for _, curve in curves)
        symbol = next((key for key, size in _SECONDS_IN.items() if longest >= 3 * size), "s")
        name, unit = f"{name} ({symbol})", _SECONDS_IN[symbol]

    with figure_style():
        figure = Figure(figsize=(4.2, _HEIGHT))
        axes = figure.subplots()
        lines = [_draw(axes, curve, unit, labels.index(label)) for label, curve in curves]
        texts = [wrapped(f"{label} (n\xa0=\xa0{curve.runs})", 56) for label, curve in curves]
        if not all(curve.is_complete.all() for _, curve in curves):
            lines.append(Line2D([], [], color="#666666", linewidth=1.1, linestyle=_PARTIAL))
            texts.append("fewer runs: some are unfinished")
        axes.set(title=wrapped(comparison.task, 48), xlabel=name, ylabel="best fitness")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=cost != "seconds"))
        if cost != "seconds":
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set_axisbelow(True)
        axes.grid()
        # Matplotlib would skip a label that starts with an underscore.
        texts = [f"\u200b{text}" if text[0] == "_" else text for text in texts]
        axes.legend(lines, texts, loc="upper left", bbox_to_anchor=(-0.03, -0.19), fontsize=8)
        return as_svg(figure)
