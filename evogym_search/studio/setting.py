"""A drawing as the settings and inputs of a run. Playing it and training on it share these."""

import threading
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search.config import Config, TaskChoice, parse_config
from evogym_search.config.composing import compose
from evogym_search.experiment.tasks import build_task
from evogym_search.files.inputs import Inputs, Robot
from evogym_search.studio.drawing import Cell, Drawing, world_of

_HYDRA = threading.Lock()  # it has one state for the whole process


@lru_cache(maxsize=64)
def composed(*words: str) -> dict[str, Any]:
    with _HYDRA:
        return compose(list(words))


def as_robot(obj: ep.WorldObject) -> Robot:
    return Robot(obj.get_structure(), obj.get_connections())


class Setting(NamedTuple):
    """None stands for the task's own."""

    task: str
    world: ep.EvoWorld | None
    robot: ep.WorldObject | None  # None if bodies are to evolve
    spawn: Cell | None
    steps: int | None
    flipped_in: int | None  # the width of the grid, if all was mirrored so as to go right

    @property
    def has_slopes(self) -> bool:
        return self.world is not None and int(self.world.grid.max()) > ep.CONTRACTILE

    def build(self, config: Config | None = None) -> ep.Task:
        """The task that a run would face. Of its `config`, only the grid matters."""
        config = replace(
            config or parse_config(composed()),
            task=TaskChoice(self.task),
            world="the drawing" if self.world else None,
            robot=None,
            spawn=self.spawn and list(self.spawn),
            episode_steps=self.steps,
            allow_slopes=self.has_slopes,
        )
        robot = as_robot(self.robot) if self.robot else None
        return build_task(config, Inputs(robot, self.world))[0]


def _is_same(first: ep.EvoWorld, second: ep.EvoWorld) -> bool:
    return first.objects.keys() == second.objects.keys() and all(
        obj.pos == (other := second.objects[name]).pos
        and np.array_equal(obj.grid, other.grid)
        and np.array_equal(obj.get_connections(), other.get_connections())
        for name, obj in first.objects.items()
    )


def _check_item(task: ep.Task, world: ep.EvoWorld) -> None:
    loose = [name for name, obj in world.objects.items() if ep.FIXED not in obj.grid]
    if task.item and task.item not in loose and len(loose) != 1:
        raise ep.InputError(
            f"the reward of {task.id} follows a loose object, one without fixed cells, and the"
            f" drawing has {len(loose)}. Draw one, or of several name one {task.item!r}."
        )


def setting_of(drawing: Drawing, grid: Cell | None = None) -> Setting:
    """For the drawn robot, or for bodies that evolve on a `grid` of (rows, columns)."""
    task, terrain = ep.get_task(drawing.task), drawing.terrain
    robot = None if grid else drawing.robot()
    drawn_at = next((obj.pos for obj in drawing.objects if ep.has_actuator(obj.grid)), None)
    spawn = robot.pos if robot else drawing.spawn or drawn_at
    flipped_in = None
    if drawing.direction == "left":  # every reward that has a direction pays for going right
        ends = [obj.pos[0] + obj.grid_size[0] for obj in drawing.objects]
        columns = grid[1] if grid else drawing.robot().grid_size[0]
        flipped_in = max(drawing.size[0], *ends, spawn[0] + columns if spawn else 0)
        terrain = [obj.mirrored(flipped_in) for obj in terrain]
        robot = robot and robot.mirrored(flipped_in)
        spawn = spawn and (flipped_in - spawn[0] - columns, spawn[1])
    world = world_of(terrain)
    steps = None if drawing.steps == task.max_steps else drawing.steps
    if any(_is_same(world, own) for own in task.worlds):
        moved = None if spawn == task.spawn else spawn
        return Setting(task.id, None, robot, moved, steps, flipped_in)
    _check_item(task, world)
    return Setting(task.id, world, robot, spawn, steps, flipped_in)
