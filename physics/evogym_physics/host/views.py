"""A task's own functions, applied to a Simulator.

The benchmark's rewards, end rules and observation blocks use only operators and the measures of a
View, so they run on NumPy as they do on JAX.
"""

from typing import Any, NamedTuple

import numpy as np

from evogym_physics.constants import CELL_SIZE
from evogym_physics.host import measures
from evogym_physics.host.simulator import Points, Simulator
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.scans import SIGHT_RANGE


class Terrain(NamedTuple):
    simulator: Simulator
    names: list[str]

    def scan(self, robot: Points, sight_dist: int, upward: bool) -> np.ndarray:
        points = self.simulator.positions_of(self.names)
        return CELL_SIZE * measures.scan(robot.positions, points, sight_dist, SIGHT_RANGE, upward)


class HostView:
    """The part of a View that the benchmark's tasks read."""

    __slots__ = "item", "memory", "robot", "terrain"

    def __init__(self, robot: Any, item: Any = None, terrain: Any = None, memory: Any = None):
        self.robot, self.item, self.terrain, self.memory = robot, item, terrain, memory


def observe(task: Task, view: Any) -> np.ndarray:
    return np.concatenate([block(view) for block in task.observation], axis=None)


def apply_end_rules(task: Task, view: Any, reward: float) -> tuple[float, bool]:
    """The reward with the amounts of the rules that hold, and whether any does."""
    has_ended = False
    for holds, amount in task.end_rules:
        if holds(view):
            reward, has_ended = reward + amount, True
    return reward, has_ended
