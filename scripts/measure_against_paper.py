"""Held-out reward against steps and minutes: the tasks' defaults, and experiment=paper_ga.

It gives each run one core, and writes a table of points and their figure. The same command
goes on where it was stopped. It needs the `sweep` extra.
"""

import argparse
import csv
import sys
from collections.abc import Iterator
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

import evogym_physics as ep
import evogym_search as es
from evogym_search.cli.exits import exit_code
from evogym_search.files.figure_style import COLOURS, figure_style
from evogym_search.files.individuals import read_log
from evogym_search.files.metrics import read_metrics
from evolve_champions import run_sweep
from score_champion import BENCHMARK, best_released

TASKS = "Walker-v0", "Carrier-v0", "Thrower-v0", "UpStepper-v0"
SEEDS = 11, 12, 13
_POINTS = 6  # of a run, at equal shares of its steps


class Point(NamedTuple):
    method: str
    task: str
    seed: int
    steps: int
    minutes: float
    held_out: float


def _curve(run: Path, keeps_all: bool) -> Iterator[tuple[int, float, float]]:
    """Of the fittest robot so far, and last of the champion.

    A generation's steps and time are shared evenly among its robots, in the order of their ids.
    """
    log, metrics = read_log(run / "individuals.csv"), read_metrics(run / "metrics.csv")
    assert log is not None
    ends = np.r_[0, np.cumsum(np.bincount(log.generation))]
    steps, seconds = np.r_[0, metrics["env_steps"]], np.r_[0, metrics["seconds"]]
    for share in np.arange(1, _POINTS) / _POINTS:
        count = max(int(np.interp(share * steps[-1], steps, ends)), 1)
        if not keeps_all:  # but only the best of a whole generation
            count = ends[np.searchsorted(ends, count)]
        # Those that learn are not ranked against the search before them.
        rivals = np.flatnonzero(
            (log.operator[:count] == "training") == (log.operator[count - 1] == "training")
        )
        if log.operator[count - 1] == "training":
            rivals = rivals[log.generation[rivals] == log.generation[count - 1]]
        leader = es.load_individual(run, int(log.id[rivals[np.argmax(log.fitness[rivals])]]))
        spent = int(np.interp(count, ends, steps)), np.interp(count, ends, seconds) / 60
        yield *spent, leader.held_out["mean"]
    yield int(steps[-1]), seconds[-1] / 60, es.load_champion(run).held_out["mean"]


def draw(points: list[Point], path: Path) -> None:
    tasks, best = list(dict.fromkeys(point.task for point in points)), best_released()
    methods = list(dict.fromkeys(point.method for point in points))
    with figure_style():
        figure = Figure(figsize=(2.2 * len(tasks), 4.2), layout="constrained")
        axes = figure.subplots(2, len(tasks), sharey="col", squeeze=False)
        for (method, task, _), run in groupby(points, key=lambda point: point[:3]):
            steps, minutes, rewards = np.array([point[3:] for point in run]).T
            for ax, cost in zip(axes[:, tasks.index(task)], (steps / 1e6, minutes), strict=True):
                ax.plot(cost, rewards, ".-", color=COLOURS[methods.index(method)], label=method)
        for task, column in zip(tasks, axes.T, strict=True):
            column[0].set_title(task)
            for ax, label in zip(column, ("million steps", "minutes on one core"), strict=True):
                ax.axhline(best[task], color="grey", linestyle=":", label="best released robot")
                ax.set(xlabel=label, xlim=(0, None))
        figure.supylabel("held-out mean reward", fontsize="medium")
        lines = {line.get_label(): line for line in axes[0, 0].lines}
        figure.legend(lines.values(), map(str, lines), loc="outside upper center", ncols=3)
        figure.savefig(path, dpi=130)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--task", nargs="+", default=TASKS, choices=ep.TASK_IDS, metavar="ID")
    add("--seed", nargs="+", default=SEEDS, type=int)
    add("--minutes", type=float, default=1.5, help="for each run of a default")
    add("--bodies", type=int, default=8, help="for each run of the paper's GA")
    add("--set", nargs="+", default=[], metavar="KEY=VALUE", help="more settings for every run")
    add("--runs", type=Path, default=Path("results/runs/against_paper"), help="for the sweeps")
    add("--output", type=Path, default=BENCHMARK.with_name("against_paper"))
    options = parser.parse_args()
    bodies = f"population={min(options.bodies, 25)}", f"max_bodies={options.bodies}"
    methods = {
        "default": (f"max_minutes={options.minutes}", "keep_controllers=best"),
        "paper_ga": ("experiment=paper_ga", *bodies),
    }
    points = []
    for method, words in methods.items():
        seeds, folder = ",".join(map(str, options.seed)), options.runs / method
        settings = [*words, f"seed={seeds}", "pictures=false", *options.set]
        if status := run_sweep(options.task, "${task.id}_${seed}", folder, settings):
            return status
        for task, seed in product(options.task, options.seed):
            curve = _curve(folder / f"{task}_{seed}", keeps_all=method == "paper_ga")
            points += [Point(method, task, seed, *at) for at in dict.fromkeys(curve)]
    options.output.mkdir(parents=True, exist_ok=True)
    with (options.output / "points.csv").open("w", newline="") as stream:
        rows = [(*point[:4], f"{point.minutes:.2f}", f"{point.held_out:.3f}") for point in points]
        csv.writer(stream, lineterminator="\n").writerows([Point._fields, *rows])
    draw(points, options.output / "curves.png")
    return 0


if __name__ == "__main__":
    sys.exit(exit_code(main))
