"""All the figures and tables of some runs, written into a folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evogym_physics import InputError
from evogym_search.files import figures, names
from evogym_search.files.elites import read_front
from evogym_search.files.figure_style import figure_style
from evogym_search.files.individuals import Log, read_log
from evogym_search.report import lineage, paper_tables
from evogym_search.report.archive_figure import archive_plot
from evogym_search.report.body_figures import ancestry_plot, front_plot, generations_plot
from evogym_search.report.curve_figure import curve_plot, profile_plot
from evogym_search.report.curves import COSTS, check_metric, cost_column
from evogym_search.report.grouping import Comparison
from evogym_search.report.plots import COLUMN, Looks, Plot
from evogym_search.report.runs import Run
from evogym_search.report.score_figures import interquartile_plot, score_plot
from evogym_search.report.verdicts import SCORES, across_tasks, choose_score, verdicts

# A figure takes half a second, so a large sweep gets only those that nobody would leave out.
_MOST_PICTURED, _MOST_TASKS_IN_FULL = 6, 4
_BEST_BODIES = 3  # of a generation


class Wishes(NamedTuple):
    metrics: Sequence[str] = ()
    against: Sequence[str] = ()
    score: str | None = None
    baseline: str | None = None
    width: float = COLUMN  # inches


class Written(NamedTuple):
    figures: int
    tables: list[Path]
    notes: list[str]


def best_bodies_plot(run: Run, log: Log | None, width: float, name: str) -> Plot | None:
    robots = (
        lineage.best_of_generations(run.folder, log, _BEST_BODIES) if log else lineage.leaders(run)
    )
    return generations_plot(robots, width, name) if robots else None


def _curves_wanted(
    comparisons: Sequence[Comparison], wishes: Wishes, notes: list[str]
) -> list[tuple[str, str]]:
    """Each a metric and a column of costs."""
    for metric in wishes.metrics:
        check_metric([run for each in comparisons for run in each.runs], metric)
    if len(comparisons) > _MOST_TASKS_IN_FULL and not (wishes.metrics or wishes.against):
        notes.append("With so many tasks, each has one curve. --metric and --against give others.")
        return [("best_fitness", COSTS["steps"])]
    costs = [cost_column(name) for name in wishes.against]
    usual = [COSTS[name] for name in ("steps", "minutes", "bodies")]
    pairs = [
        (metric, cost) for metric in wishes.metrics or ["best_fitness"] for cost in costs or usual
    ]
    pairs += [("body_diversity", cost) for cost in costs or usual[:1] if not wishes.metrics]
    return list(dict.fromkeys(pairs))


def _pictures(
    run: Run, width: float, title: str, notes: list[str]
) -> Iterator[tuple[str, Plot | None]]:
    log, front = run.read(names.INDIVIDUALS, read_log), run.read(names.FRONT, read_front)
    if log:
        try:
            yield "ancestry", ancestry_plot(lineage.ancestry(run.folder, log=log), width, title)
        except InputError as error:
            notes.append(f"{run.name} has no ancestry: {error}")
    elif run.settings.get("log_individuals") != "true":
        notes.append(f"{run.name} has no ancestry: that needs log_individuals=true.")
    yield "generations", best_bodies_plot(run, log, width, title)
    yield "map", archive_plot(run, width, title)
    yield "front", front and front_plot(front, width, title)


def write_paper(
    folder: Path,
    comparisons: Sequence[Comparison],
    wishes: Wishes,
    force: bool,
    reserved: Sequence[Path],
) -> Written:
    """It writes nothing until it knows that it may write everything.

    The command will write the `reserved` paths too.
    """
    groups = [group for comparison in comparisons for group in comparison.groups]
    looks, width = Looks(groups), wishes.width
    score = choose_score(comparisons, wishes.score)
    by_task, score_name = verdicts(comparisons, score, wishes.baseline), SCORES[score][1]
    overall, overall_notes = across_tasks(by_task)
    notes = [f"{verdict.task}: {note}" for verdict in by_task for note in verdict.notes]
    notes += [f"Across tasks: {note}" for note in overall_notes]
    wanted = _curves_wanted(comparisons, wishes, notes)

    plots: list[tuple[str, Plot | None]] = []
    cost_names = {column: name for name, column in COSTS.items()}
    for comparison, verdict in zip(comparisons, by_task, strict=True):
        for metric, cost in wanted:
            plot = curve_plot(comparison, looks, width, cost, metric)
            if plot is None and (wishes.metrics or wishes.against):
                notes.append(f"{verdict.task}: no group has {metric} against {cost_names[cost]}.")
            plots.append((f"{verdict.task} {metric} by {cost_names[cost]}", plot))
        plots.append((f"{verdict.task} scores", score_plot(verdict, looks, width, score_name)))
    if overall:
        plots.append(("interquartile mean", interquartile_plot(overall, looks, width, score_name)))
        plots.append(("performance profiles", profile_plot(overall, looks, width, score_name)))
    fittest = [(g, run) for g in groups if (run := min(g.runs, key=lambda run: run.rank)).metrics]
    if len(fittest) > _MOST_PICTURED:
        notes.append(
            f"Bodies are drawn for the first {_MOST_PICTURED} of {len(fittest)} groups."
            " For another's, report on its run alone."
        )
    for group, run in fittest[:_MOST_PICTURED]:
        facts = [looks.name(group)] * bool(looks.heading) + [run.task] * (len(comparisons) > 1)
        title = f"{run.title} ({', '.join(facts)})" if facts else run.title
        plots += [(f"{kind} {title}", plot) for kind, plot in _pictures(run, width, title, notes)]

    drawn = [plot for _, plot in plots if plot]
    if not drawn:
        raise InputError("there is nothing to draw yet. Wait until a run has logged a fitness.")
    stems = figures.figure_stems(name for name, plot in plots if plot)
    rows = {
        folder / names.GROUPS: paper_tables.group_rows(by_task, score),
        folder / names.PAIRS: paper_tables.pair_rows(by_task, score),
    }
    rows = {path: table for path, table in rows.items() if table}
    tables = [*rows, folder / names.GROUPS_LATEX] if rows else []
    paths = [path for stem in stems for path in figures.figure_paths(folder, stem)]
    if both := {path.resolve() for path in paths + tables} & {path.resolve() for path in reserved}:
        raise InputError(f"the page and the figures both need {min(both)}. Give -o another name.")
    figures.check_free(folder, paths + tables, force)

    with figure_style():
        for stem, plot in zip(stems, drawn, strict=True):
            figures.write_figure(folder, stem, plot.figure(), plot.rows)
    for path, table in rows.items():
        figures.write_rows(path, table)
    if rows:
        latex = paper_tables.latex_tables(by_task, looks, score_name, wishes.baseline is not None)
        figures.write_text(folder / names.GROUPS_LATEX, latex)
    return Written(len(drawn), tables, notes)
