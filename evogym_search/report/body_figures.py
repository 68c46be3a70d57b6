"""Figures made of a run's bodies: an ancestry, the best of each generation, the Pareto front."""

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evogym_search.files.elites import Front
from evogym_search.files.figure_style import COLOURS, wrapped
from evogym_search.files.sources import padded
from evogym_search.report.lineage import Robot
from evogym_search.report.plots import Plot, characters, evenly
from evogym_search.report.voxels import VoxelKey, draw_bodies
from evogym_search.text import body_grid, printable, shortened

# Inches, which are also the data coordinates of a sheet of bodies.
_PLACE, _BODY, _TEXT, _TITLE = 0.62, 0.44, 0.115, 0.26
_FONT = 6.5  # points
_MOST_ROWS = 3
_CAPTIONS = "under each body: its id and fitness"
_FRONT_SHARE = 0.7  # of the height of its axes; the bodies have the rest
_GREY = "#555555"


def _fitness_text(fitness: float) -> str:
    text = f"{fitness:.2f}" if 0.1 <= abs(fitness) < 1000 else f"{fitness:.2g}"
    return text.replace("-", "−") if math.isfinite(fitness) else ""


def _id_text(robot: Robot) -> str:
    return "" if robot.id is None else f"#{robot.id}"


def _draw_sheet(
    axes: Axes, robots: Sequence[Robot], centres: np.ndarray, size: tuple[float, float], title: str
) -> None:
    """Each body over its id and its fitness."""
    bodies = [body_grid(robot.body) for robot in robots]
    grid = np.max([body.shape for body in bodies], axis=0)
    stack = np.concatenate([padded(body[None], grid) for body in bodies])
    rows, columns = (np.flatnonzero(stack.any(axis=(0, other))) for other in (2, 1))
    if rows.size:  # without the border that none of them uses
        stack = stack[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    draw_bodies(axes, list(stack), centres, _BODY / max(stack.shape[1:]))
    for robot, (x, y) in zip(robots, centres, strict=True):
        text = "\n".join(filter(None, [_id_text(robot), _fitness_text(robot.fitness)]))
        axes.text(x, y - _BODY / 2 - 0.03, text, ha="center", va="top", size=_FONT, linespacing=1.1)
    axes.set(xlim=(0, size[0]), ylim=(-size[1], 0), aspect="equal")
    axes.set_title(wrapped(title, characters(size[0])))
    axes.set_axis_off()


def _heading(axes: Axes, centre: np.ndarray, text: str) -> None:
    place = centre[0], centre[1] + _BODY / 2 + 0.025
    axes.text(*place, text, ha="center", va="bottom", size=_FONT, color=_GREY, parse_math=False)


def _milestones(line: Sequence[Robot], count: int) -> list[Robot]:
    """The first with each body in each run, and the last robot. Each run keeps its first."""
    firsts = [next(alike) for _, alike in groupby(line, lambda robot: (robot.run, robot.body))]
    firsts += [line[-1]] * (firsts[-1] is not line[-1])
    starts = evenly(
        [next(alike) for _, alike in groupby(firsts, lambda robot: robot.run)], count // 2
    )
    shown = {*evenly(firsts, count - len(starts) + 1), *starts}
    return [robot for robot in firsts if robot in shown]


def ancestry_plot(line: Sequence[Robot], width: float, name: str) -> Plot:
    across = max(2, int(width / _PLACE))
    shown = _milestones(line, _MOST_ROWS * across)
    runs = list(dict.fromkeys(robot.run for robot in line))
    row_height = _BODY + (3.9 + (len(runs) > 1)) * _TEXT
    rows, columns = np.divmod(np.arange(len(shown)), across)
    pitch, size = (width - 0.1) / across, (width - 0.1, (rows[-1] + 1) * row_height)
    indent = (across - min(across, len(shown))) / 2
    tops = rows * row_height + (1.2 + (len(runs) > 1)) * _TEXT
    centres = np.column_stack([(indent + columns + 0.5) * pitch, -tops - _BODY / 2])
    key = VoxelKey((body_grid(robot.body) for robot in shown), width, _CAPTIONS)

    def draw(axes: Axes) -> None:
        _draw_sheet(axes, shown, centres, size, f"Ancestry of {_id_text(line[-1])} in {name}")
        for place, (robot, centre) in enumerate(zip(shown, centres, strict=True)):
            text = "given" if robot.generation is None else f"gen. {robot.generation}"
            if len(runs) > 1 and (place == 0 or shown[place - 1].run != robot.run):
                home = printable(PurePath(robot.run).name)
                text = f"{'run ' * home.isdecimal()}{shortened(home, 13)}\n{text}"
            _heading(axes, centre, text)
            if place < len(shown) - 1:
                axes.plot(centre[0] + pitch / 2, centre[1], ">", color=_GREY, ms=2.5, clip_on=False)
        key.draw(axes, drop=0)

    data = [robot._asdict() | {"is_drawn": robot in shown} for robot in line]
    return Plot(data, draw, (width, size[1] + _TITLE + key.height + 0.05))


def generations_plot(robots: Sequence[Robot], width: float, name: str) -> Plot:
    """A column for each of some evenly spaced generations. The data has all of them."""
    by_generation = [list(alike) for _, alike in groupby(robots, lambda robot: robot.generation)]
    columns = evenly(by_generation, max(2, int(width / (_PLACE - 0.1))))
    row_height, pitch = _BODY + 2.7 * _TEXT, min(_PLACE, (width - 0.1) / len(columns))
    size = width - 0.1, 1.2 * _TEXT + max(map(len, columns)) * row_height
    places = np.array([(x, y) for x, column in enumerate(columns) for y in range(len(column))])
    centres = places * (pitch, -row_height) - (0, 1.2 * _TEXT + _BODY / 2)
    centres[:, 0] += (size[0] - pitch * (len(columns) - 1)) / 2
    shown = [robot for column in columns for robot in column]
    key = VoxelKey((body_grid(robot.body) for robot in shown), width, _CAPTIONS)

    def draw(axes: Axes) -> None:
        what = "Best body so far" if shown[0].id is None else "Best bodies"
        _draw_sheet(axes, shown, centres, size, f"{what} in {name}")
        for column, centre in zip(columns, centres[places[:, 1] == 0], strict=True):
            _heading(axes, centre, f"gen. {column[0].generation}")
        key.draw(axes, drop=0)

    data = [
        {"generation": robot.generation, "rank": rank, "id": robot.id}
        | {"fitness": robot.fitness, "reward": robot.reward, "body": robot.body}
        for column in by_generation
        for rank, robot in enumerate(column, 1)
    ]
    return Plot(data, draw, (width, size[1] + _TITLE + key.height + 0.05))


def front_plot(front: Front, width: float, name: str) -> Plot:
    """Over the first two objectives, with some of the bodies above it."""
    order = np.lexsort((-front.objectives[:, 1], front.objectives[:, 0]))
    points, count = front.objectives[order, :2], front.objectives.shape[1]
    distinct = np.unique(points, axis=0, return_index=True)[1]
    shown = evenly(np.sort(distinct), max(2, int(width / _PLACE)))
    bodies = [body_grid(body) for body in front.bodies[order][shown]]
    bodies = [body[np.ix_(body.any(axis=1), body.any(axis=0))] for body in bodies]
    key = VoxelKey(bodies, width)

    def draw(axes: Axes) -> None:
        if count == 2:  # what lies under these steps is beaten in both
            axes.step(*points.T, where="pre", color=COLOURS[0], linewidth=0.8)
        axes.plot(*points.T, "o", color=COLOURS[0], markersize=3)
        axes.set(xlabel="objective 0", ylabel="objective 1")
        axes.margins(0.07)
        low, high = axes.get_ylim()
        ticks = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high))
        axes.set(yticks=ticks[(low <= ticks) & (ticks <= high)])
        axes.set_ylim(low, low + (high - low) / _FRONT_SHARE)
        axes.spines["left"].set_bounds(low, high)
        axes.spines[["top", "right"]].set_visible(False)
        side, floor = max(max(body.shape) for body in bodies), _FRONT_SHARE + 0.03
        across = np.linspace(0, 1, 2 * len(shown) + 1)[1::2]
        for x, row, body in zip(across, shown, bodies, strict=True):
            inset = axes.inset_axes((x - 0.08, floor, 0.16, 0.2))
            draw_bodies(inset, [body], [(0, len(body) / side / 2)], 1 / side)
            inset.set(xlim=(-0.5, 0.5), ylim=(0, 1), aspect="equal", anchor="S")
            inset.set_title(f"#{front.ids[order][row]}", size=_FONT, pad=2)
            inset.set_axis_off()
            leader = {"arrowstyle": "-", "color": "#999999", "linewidth": 0.4}
            axes.annotate(
                "", points[row], (x, floor), textcoords="axes fraction", arrowprops=leader
            )
        rest = f" (2 of {count} objectives)" * (count > 2)
        axes.set_title(wrapped(f"Pareto front of {name}{rest}", characters(0.8 * width)))
        key.draw(axes)

    data = [
        {"id": front.ids[row]}
        | {f"objective_{index}": value for index, value in enumerate(front.objectives[row])}
        | {"body": front.bodies[row]}
        for row in order
    ]
    return Plot(data, draw, (width, 0.86 * width + 0.05 + key.height))
