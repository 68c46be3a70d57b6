"""The median and quartiles of the best fitness over a group's runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evogym_search.report.runs import Run, State

_MOST_POINTS = 400  # about one to a pixel


class Curve(NamedTuple):
    """Each array is (points,). A quantile is NaN while it falls on a run with no success yet."""

    cost: np.ndarray
    lower: np.ndarray
    median: np.ndarray
    upper: np.ndarray
    is_complete: np.ndarray  # whether every one of the runs counts at this cost
    runs: int


def _quantile(ordered: np.ndarray, counts: np.ndarray, share: float) -> np.ndarray:
    """Over each column's first `counts` values. NumPy's own mishandles minus infinity."""
    place, columns = (counts - 1) * share, np.arange(len(counts))
    finite = np.where(np.isfinite(ordered), ordered, np.nan)
    below, above = (finite[side(place).astype(int), columns] for side in (np.floor, np.ceil))
    return below + (above - below) * (place % 1)


def fitness_curve(runs: Sequence[Run], cost: str) -> Curve | None:
    """Against the column `cost`, from where every run has logged a generation.

    At any cost a run counts with the last fitness that it had logged by then. A run that met its
    budget keeps its final fitness, or reaching a target early would lower the median. Any other
    run drops out where it ends, since nobody knows how it would have gone on.
    """
    runs = [run for run in runs if run.metrics and np.isfinite(run.metrics[cost]).any()]
    if not runs:
        return None
    spent = [
        np.maximum.accumulate(np.nan_to_num(run.metrics[cost], nan=0, posinf=0)) for run in runs
    ]
    points = np.unique(np.concatenate(spent))
    points = points[points >= max(costs[0] for costs in spent)]
    if len(points) > _MOST_POINTS:
        ends = [max(costs[-1], points[0]) for costs in spent]
        points = np.union1d(np.linspace(points[0], points[-1], _MOST_POINTS), ends)

    values = np.empty((len(runs), len(points)))
    for row, run, costs in zip(values, runs, spent, strict=True):
        fitness = run.metrics["best_fitness"][np.searchsorted(costs, points, side="right") - 1]
        row[:] = np.where(np.isfinite(fitness), fitness, -np.inf)
        if run.state is not State.FINISHED:
            row[points > costs[-1]] = np.nan
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    values.sort(axis=0)
    lower, median, upper = (_quantile(values, counts, share) for share in (0.25, 0.5, 0.75))
    return Curve(points, lower, median, upper, counts == len(runs), len(runs))
