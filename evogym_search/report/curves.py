"""A logged metric over a group's runs, against what they had spent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evogym_physics import InputError
from evogym_search.report import statistics
from evogym_search.report.runs import Run, State
from evogym_search.text import nearest

# What a curve can run against, and its column.
COSTS = {
    "steps": "env_steps",
    "minutes": "seconds",
    "bodies": "distinct_bodies",
    "episodes": "episodes",
    "generations": "generation",
}
_LASTING = "best_fitness", "best_reward"  # these still hold after a run has ended
_MOST_POINTS = 400  # about one to a pixel


class Curve(NamedTuple):
    """Each array is (points,), and NaN where there is no value."""

    cost: np.ndarray
    lower: np.ndarray
    centre: np.ndarray
    upper: np.ndarray
    is_complete: np.ndarray  # whether every one of the runs counts at this cost
    runs: int

    @property
    def median(self) -> np.ndarray:
        """The released name of the centre."""
        return self.centre


def _has_numbers(run: Run, column: str) -> bool:
    return column in run.metrics and run.metrics[column].dtype == float


def check_metric(runs: Sequence[Run], metric: str) -> None:
    known = [name for run in runs for name in run.metrics if _has_numbers(run, name)]
    if metric not in known:
        hint = nearest(metric, known) if known else "No run has logged a generation yet."
        raise InputError(f"there is no metric {metric!r}. {hint}")


def cost_column(against: str) -> str:
    if against not in (*COSTS, *COSTS.values()):
        raise InputError(f"a curve cannot run against {against!r}. {nearest(against, COSTS)}")
    return COSTS.get(against, against)


def _aligned(runs: Sequence[Run], metric: str, cost: str) -> tuple[np.ndarray, np.ndarray] | None:
    """(points,) costs from where every run has logged a generation, and (runs, points) values.

    At any cost a run counts with the last value that it had logged by then, or with minus infinity
    for none. A run that met its budget keeps its best, or reaching a target early would lower the
    curve. Any other run is NaN from where it ends, since nobody knows how it would have gone on.
    """
    runs = [run for run in runs if _has_numbers(run, metric) and _has_numbers(run, cost)]
    runs = [run for run in runs if np.isfinite(run.metrics[cost]).any()]
    if not runs:
        return None
    spent = [
        np.maximum.accumulate(np.nan_to_num(run.metrics[cost], nan=0, posinf=0)) for run in runs
    ]
    points = np.unique(np.concatenate(spent))
    points = points[points >= max(costs[0] for costs in spent)]
    finishes = [c[-1] for run, c in zip(runs, spent, strict=True) if run.state is State.FINISHED]
    if finishes and metric not in _LASTING:
        points = points[points <= max(min(finishes), points[0])]
    if len(points) > _MOST_POINTS:
        ends = np.clip([costs[-1] for costs in spent], points[0], points[-1])
        points = np.union1d(np.linspace(points[0], points[-1], _MOST_POINTS), ends)

    values = np.empty((len(runs), len(points)))
    for row, run, costs in zip(values, runs, spent, strict=True):
        logged = run.metrics[metric][np.searchsorted(costs, points, side="right") - 1]
        row[:] = np.where(np.isfinite(logged), logged, -np.inf)
        if run.state is not State.FINISHED:
            row[points > costs[-1]] = np.nan
    return points, values


def _quantile(ordered: np.ndarray, counts: np.ndarray, share: float) -> np.ndarray:
    """Over each column's first `counts` values. NumPy's own mishandles minus infinity."""
    place, columns = (counts - 1) * share, np.arange(len(counts))
    finite = np.where(np.isfinite(ordered), ordered, np.nan)
    below, above = (finite[side(place).astype(int), columns] for side in (np.floor, np.ceil))
    return below + (above - below) * (place % 1)


def fitness_curve(runs: Sequence[Run], cost: str) -> Curve | None:
    """The median and quartiles of the best fitness. A run with no success yet is the worst."""
    if (aligned := _aligned(runs, "best_fitness", cost)) is None:
        return None
    points, values = aligned
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    values.sort(axis=0)
    lower, median, upper = (_quantile(values, counts, share) for share in (0.25, 0.5, 0.75))
    return Curve(points, lower, median, upper, counts == len(values), len(values))


def mean_curve(runs: Sequence[Run], metric: str, cost: str) -> Curve | None:
    """The mean, with its bootstrap interval wherever all the runs have a value."""
    if (aligned := _aligned(runs, metric, cost)) is None:
        return None
    points, values = aligned
    counts, is_whole = (~np.isnan(values)).sum(axis=0), np.isfinite(values).all(axis=0)
    lower, centre, upper = np.full((3, len(points)), np.nan)
    has_mean = ~np.isinf(values).any(axis=0) & (counts > 0)
    centre[has_mean] = np.nanmean(values[:, has_mean], axis=0)
    _, lower[is_whole], upper[is_whole] = statistics.mean(values.T[is_whole])
    return Curve(points, lower, centre, upper, counts == len(values), len(values))
