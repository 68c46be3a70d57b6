"""How each body's policy learned."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from evogym_search.files.figure_style import COLOURS
from evogym_search.report.plots import Legend, Plot
from evogym_search.report.runs import Run

MOST_CURVES = 40
_OTHERS = "#a9aeb6"


def learning_plot(run: Run, width: float) -> Plot | None:
    """The best body's curve, among those of the bodies that got furthest."""
    if not (curves := run.learning):
        return None
    ranked = sorted(
        curves, key=lambda body: (body != run.scores.body, -np.nanmax(curves[body][:, 1]))
    )
    best, *others = ranked[:MOST_CURVES]
    first = "the best body" if best == run.scores.body else "the highest curve"
    legend = Legend([first, *["other bodies"] * bool(others)], width)

    def draw(axes: Axes) -> None:
        grey = [axes.plot(*curves[b].T, ".-", color=_OTHERS, lw=0.8, ms=1.5)[0] for b in others]
        line = axes.plot(*curves[best].T, ".-", color=COLOURS[0], ms=2)
        axes.set(xlabel="control steps of the policy's training", ylabel="return in training")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid()
        legend.draw(axes, line + grey[:1])

    return Plot([], draw, (width, 0.6 * width + legend.height))
