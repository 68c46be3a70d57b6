"""Figures with a line and a band for each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from evogym_search.files.figure_style import wrapped
from evogym_search.report.curves import Curve, fitness_curve, mean_curve
from evogym_search.report.grouping import Comparison, Group
from evogym_search.report.plots import COLUMN, Legend, Looks, Plot, characters
from evogym_search.report.verdicts import Overall
from evogym_search.text import counted

COST_NAMES = {
    "env_steps": "control steps",
    "seconds": "minutes",
    "distinct_bodies": "bodies tried",
    "episodes": "episodes",
    "generation": "generation",
}
COSTS = {"episodes": "episodes", "env_steps": "control steps", "seconds": "time"}  # of the page
_PARTIAL = (0, (4, 2))
_MARKS = 5  # along a line

_Curves = Sequence[tuple[Group, Curve]]


def _draw_line(axes: Axes, curve: Curve, style: dict[str, Any], stagger: float) -> Line2D:
    cost, complete = curve.cost, int(curve.is_complete.sum())  # runs only ever drop out
    whole, partial = slice(complete), slice(max(complete - 1, 0), None)
    band = cost[whole], curve.lower[whole], curve.upper[whole]
    axes.fill_between(*band, step="post", color=style["color"], alpha=0.16, linewidth=0)
    if complete < len(cost):
        rest = {"color": style["color"], "linestyle": _PARTIAL, "linewidth": 0.9}
        axes.step(cost[partial], curve.centre[partial], where="post", **rest)
    shown = np.flatnonzero(np.isfinite(curve.centre))
    places = cost[shown[0]] + np.ptp(cost[shown]) * (np.arange(_MARKS) + stagger) / _MARKS
    marks = np.unique(shown[np.minimum(np.searchsorted(cost[shown], places), len(shown) - 1)])
    centre = np.where(curve.is_complete, curve.centre, np.nan)
    (line,) = axes.step(
        cost, centre, where="post", markevery=marks[marks < complete].tolist(), **style
    )
    if marks[-1] >= complete:
        axes.plot(cost[marks[-1]], curve.centre[marks[-1]], **style)
    return line


def _plot(
    curves: _Curves, looks: Looks, width: float, columns: tuple[str, str], labels: dict[str, str]
) -> Plot:
    """`columns` name the cost and the centre in the data. `labels` are those of the axes."""
    counts = {curve.runs for _, curve in curves}
    texts = [
        looks.name(group) + f" (n\xa0=\xa0{curve.runs})" * (len(counts) > 1)
        for group, curve in curves
    ]
    has_partial = not all(curve.is_complete.all() for _, curve in curves)
    texts += ["fewer runs"] * has_partial
    title = [looks.heading, f"{counted(min(counts), 'run')} a line" * (len(counts) == 1)]
    legend = Legend(texts, width, ", ".join(filter(None, title)))
    labels = {
        key: wrapped(text, characters(0.6 * width if key == "ylabel" else width - 0.6))
        for key, text in labels.items()
    }

    def draw(axes: Axes) -> None:
        lines = [
            _draw_line(axes, curve, looks.style(group), (place + 0.5) / len(curves))
            for place, (group, curve) in enumerate(curves)
        ]
        for line, (group, _) in zip(lines, curves, strict=True):
            line.set_label(looks.name(group))
        lines += [Line2D([], [], color="#666666", linewidth=0.9, linestyle=_PARTIAL)] * has_partial
        axes.set(**labels)
        axes.set_xlim(left=0)
        is_count = columns[0] not in ("minutes", "threshold")
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=is_count))
        if is_count:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set_axisbelow(True)
        axes.grid()
        legend.draw(axes, lines)

    keys = *columns, "lower", "upper", "has_all_runs"
    rows = [
        {"group": group.label, "runs": curve.runs} | dict(zip(keys, values, strict=True))
        for group, curve in curves
        for values in zip(
            curve.cost, curve.centre, curve.lower, curve.upper, curve.is_complete, strict=True
        )
    ]
    return Plot(rows, draw, (width, 0.62 * width + 0.15 + legend.height))


def curve_plot(
    comparison: Comparison, looks: Looks, width: float, cost: str, metric: str | None
) -> Plot | None:
    """The mean of a metric with its interval; for None, the best fitness with its quartiles."""
    curves = []
    for group in comparison.groups:
        runs = group.one_for_each_seed
        curve = mean_curve(runs, metric, cost) if metric else fitness_curve(group.runs, cost)
        if curve and np.isfinite(curve.centre).any():
            curves.append(
                (group, curve._replace(cost=curve.cost / (60 if cost == "seconds" else 1)))
            )
    if not curves:
        return None
    columns = "minutes" if cost == "seconds" else cost, "mean" if metric else "median"
    ylabel = (metric or "best_fitness").replace("_", " ").replace("qd ", "QD ")
    labels = {"title": comparison.task, "xlabel": COST_NAMES[cost], "ylabel": ylabel}
    return _plot(curves, looks, width, columns, labels)


def curve_figure(comparison: Comparison, cost: str, labels: Sequence[str]) -> bytes | None:
    """An SVG, or None with nothing to draw. A group's place in `labels` decides its colour."""
    plot = curve_plot(comparison, Looks(comparison.groups, labels), COLUMN, cost, None)
    return plot.svg() if plot else None


def profile_plot(overall: Sequence[Overall], looks: Looks, width: float, score: str) -> Plot:
    curves = []
    for each in overall:
        (share, lower, upper), everywhere = each.profile, np.ones(len(each.thresholds), bool)
        curve = Curve(each.thresholds, lower, share, upper, everywhere, each.seeds * each.tasks)
        curves.append((each.group, curve))
    labels = {"title": f"{overall[0].tasks} tasks", "xlabel": f"normalised {score}, τ"}
    labels["ylabel"] = "share of runs above τ"
    return _plot(curves, looks, width, ("threshold", "share"), labels)
