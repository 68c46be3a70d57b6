"""Figures with a row for each group: an estimate and its interval."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evogym_search.files.figure_style import wrapped
from evogym_search.report.grouping import Group
from evogym_search.report.plots import LINE, Looks, Plot, characters
from evogym_search.report.statistics import Estimate
from evogym_search.report.verdicts import Overall, Verdict

_Entries = Sequence[tuple[Group, Estimate, np.ndarray]]  # with the scores of its runs, if any


def _intervals(
    entries: _Entries, looks: Looks, width: float, title: str, label: str
) -> tuple[Callable[[Axes], None], tuple[float, float]]:
    names = [wrapped(looks.name(group), characters(0.4 * width)) for group, _, _ in entries]
    heights = np.array([0.14 + LINE * (name.count("\n") + 1) for name in names])  # inches
    places = heights.cumsum() - heights / 2

    def draw(axes: Axes) -> None:
        for place, (group, (value, lower, upper), scores) in zip(places, entries, strict=True):
            style = looks.style(group)
            axes.plot([lower, upper], [place] * 2, color=style["color"], linewidth=1.5)
            axes.plot(value, place, label=looks.name(group), **style)
            axes.plot(
                scores, np.full(len(scores), place + 0.085), "|", color="#555555", markersize=4
            )
        axes.set_yticks(places, names, parse_math=False)
        axes.set(ylim=(heights.sum() + 0.03, 0), title=wrapped(title, characters(0.55 * width)))
        axes.set(xlabel=label, ylabel=wrapped(looks.heading, 8 + 4 * len(names)))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.tick_params(axis="y", length=0)
        axes.spines[["left", "top", "right"]].set_visible(False)
        axes.set_axisbelow(True)
        axes.grid(axis="x")

    return draw, (width, 0.7 + heights.sum())


def score_plot(verdict: Verdict, looks: Looks, width: float, score: str) -> Plot | None:
    """Under each mean, a tick for each run."""
    if not verdict.samples:
        return None
    rows = [
        {"group": sample.group.label, "run": run.name, "seed": run.seed, "score": value}
        | dict(zip(("mean", "lower", "upper"), sample.mean, strict=True))
        for sample in verdict.samples
        for run, value in zip(sample.runs, sample.scores, strict=True)
    ]
    entries = [(sample.group, sample.mean, sample.scores) for sample in verdict.samples]
    return Plot(rows, *_intervals(entries, looks, width, verdict.task, score))


def interquartile_plot(overall: Sequence[Overall], looks: Looks, width: float, score: str) -> Plot:
    rows = [
        {"group": each.group.label, "tasks": each.tasks, "seeds": each.seeds}
        | dict(zip(("interquartile_mean", "lower", "upper"), each.interquartile_mean, strict=True))
        for each in overall
    ]
    entries = [(each.group, each.interquartile_mean, np.zeros(0)) for each in overall]
    title = f"Interquartile mean, {overall[0].tasks} tasks"
    return Plot(rows, *_intervals(entries, looks, width, title, f"normalised {score}"))
