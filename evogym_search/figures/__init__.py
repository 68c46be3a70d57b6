"""The figures of `evogym-search report --figures`, as matplotlib axes that you can restyle.

`runs` is the folder of a run or a sweep, or a list of them. Each function draws on `ax`, in that
figure's own fonts, or else on a new figure one column wide, which is the result's `.figure`.
"""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes

from evogym_physics import InputError
from evogym_search.files import names
from evogym_search.files.elites import read_front
from evogym_search.files.figure_style import figure_style
from evogym_search.files.individuals import read_log
from evogym_search.files.losses import lost_rows
from evogym_search.report import body_figures, lineage, verdicts
from evogym_search.report.archive_figure import archive_plot
from evogym_search.report.curve_figure import curve_plot, profile_plot
from evogym_search.report.curves import check_metric, cost_column
from evogym_search.report.grouping import Comparison, compare
from evogym_search.report.paper import best_bodies_plot
from evogym_search.report.plots import COLUMN, Looks, Plot
from evogym_search.report.runs import Run, load_runs
from evogym_search.report.score_figures import interquartile_plot, score_plot
from evogym_search.text import nearest

__all__ = [
    "ancestry",
    "curves",
    "elite_map",
    "generations",
    "interquartile_means",
    "pareto_front",
    "performance_profiles",
    "scores",
]

Runs = str | Path | Sequence[str | Path]


def _drawn(make: Callable[[float], Plot | None], ax: Axes | None, lack: str) -> Axes:
    if (plot := make(COLUMN if ax is None else ax.bbox.width / ax.figure.dpi + 0.5)) is None:
        raise InputError(lack)
    if ax is None:
        with figure_style():
            return plot.figure().axes[0]
    with matplotlib.rc_context({"text.parse_math": False}):
        plot.draw(ax)
    return ax


def _compared(runs: Runs) -> tuple[list[Comparison], Looks]:
    folders = [runs] if isinstance(runs, str | Path) else runs
    if not folders:
        raise InputError("runs is empty. Name the folder of a run or of a sweep.")
    found = load_runs(list(map(Path, folders)))
    _warn([f"{run.name}: {problem}" for run in found for problem in run.problems])
    comparisons = compare(found)
    return comparisons, Looks(group for each in comparisons for group in each.groups)


def _of_task(comparisons: Sequence[Comparison], task: str | None) -> Comparison:
    by_task = {comparison.task: comparison for comparison in comparisons}
    if task is None and len(by_task) != 1:
        raise InputError(
            f"these runs are on {len(by_task)} tasks. Give task=, one of {list(by_task)}."
        )
    if task is not None and task not in by_task:
        raise InputError(f"there is no run on the task {task!r}. {nearest(task, by_task)}")
    return comparisons[0] if task is None else by_task[task]


def _one_run(folder: str | Path, table: str) -> Run:
    """`table` is the one that the figure is made from."""
    first, *others = load_runs([Path(folder)])
    if others and first.folder.resolve() != Path(folder).resolve():
        raise InputError(f"{folder} holds several runs. Name one, such as {first.folder}.")
    if loss := lost_rows(first.folder / table):
        _warn([loss])
    return first


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        logging.getLogger("evogym_search").warning("%s", note)


def _overall(runs: Runs, score: str | None, plot: Callable[..., Plot], ax: Axes | None) -> Axes:
    comparisons, looks = _compared(runs)
    score = verdicts.choose_score(comparisons, score)
    overall, notes = verdicts.across_tasks(verdicts.verdicts(comparisons, score))
    _warn(notes)
    lack = "no group has finished runs on every one of two or more tasks. Add such runs."
    name = verdicts.SCORES[score][1]
    return _drawn(lambda width: plot(overall, looks, width, name) if overall else None, ax, lack)


def curves(
    runs: Runs,
    metric: str = "best_fitness",
    against: str = "steps",
    *,
    task: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each group's mean of a column of metrics.csv, with a 95% bootstrap interval over seeds.

    `against` is steps, minutes, bodies, episodes or generations. Runs on several tasks need `task`.
    """
    comparisons, looks = _compared(runs)
    comparison, cost = _of_task(comparisons, task), cost_column(against)
    check_metric(comparison.runs, metric)
    lack = f"no group has logged {metric} against {against} yet. Let the runs go on."
    return _drawn(lambda width: curve_plot(comparison, looks, width, cost, metric), ax, lack)


def scores(
    runs: Runs, score: str | None = None, *, task: str | None = None, ax: Axes | None = None
) -> Axes:
    """Each group's champions, with their mean and its interval: held_out, reward or fitness."""
    comparisons, looks = _compared(runs)
    score = verdicts.choose_score(comparisons, score)
    (verdict,) = verdicts.verdicts([_of_task(comparisons, task)], score)
    _warn(verdict.notes)
    name, lack = (
        verdicts.SCORES[score][1],
        f"no run has finished with a {score} score. Resume them.",
    )
    return _drawn(lambda width: score_plot(verdict, looks, width, name), ax, lack)


def interquartile_means(runs: Runs, score: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Over several tasks, on each of which the worst run scores 0 and the best 1."""
    return _overall(runs, score, interquartile_plot, ax)


def performance_profiles(runs: Runs, score: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The share of each group's runs above each normalised score, over several tasks."""
    return _overall(runs, score, profile_plot, ax)


def ancestry(run: str | Path, individual: int | None = None, *, ax: Axes | None = None) -> Axes:
    """The bodies that led to the champion, or to the robot with that id."""
    found = _one_run(run, names.INDIVIDUALS)
    line = lineage.ancestry(found.folder, individual)
    return _drawn(lambda width: body_figures.ancestry_plot(line, width, found.title), ax, "")


def generations(run: str | Path, *, ax: Axes | None = None) -> Axes:
    """The three best bodies of evenly spaced generations."""
    found = _one_run(run, names.INDIVIDUALS)
    log = read_log(path) if (path := found.folder / names.INDIVIDUALS).exists() else None
    lack = f"{run} has logged no robot that succeeded. Let it go on."
    return _drawn(lambda width: best_bodies_plot(found, log, width, found.title), ax, lack)


def elite_map(run: str | Path, *, ax: Axes | None = None) -> Axes:
    """The archive of MAP-Elites, with the body and the id in each cell."""
    found = _one_run(run, names.ELITES)
    lack = " ".join(found.problems) or f"{run} has no archive. Give a run of strategy=map_elites."
    return _drawn(lambda width: archive_plot(found, width, found.title, ax is None), ax, lack)


def pareto_front(run: str | Path, *, ax: Axes | None = None) -> Axes:
    """The robots that no other beats in every objective, over the first two."""
    found = _one_run(run, names.FRONT)
    front = read_front(path) if (path := found.folder / names.FRONT).exists() else None
    lack = f"{run} has no front. Give a run of strategy=nsga2 whose fitness has several objectives."
    return _drawn(
        lambda width: front and body_figures.front_plot(front, width, found.title), ax, lack
    )
