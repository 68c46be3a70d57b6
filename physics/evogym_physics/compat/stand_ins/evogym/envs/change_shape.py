"""Changing shape."""

from math import *
from typing import Any

import numpy as np

from evogym_physics.host import measures
from evogym_physics.tasks import rewards

from .._exports import exports
from ._stock import observing_as, stock
from ._views import view_of
from .base import *
from .base import BenchmarkBase


@observing_as("AreaMaximizer-v0")
class ShapeBase(BenchmarkBase):
    def CCW(self, p1: Any, p2: Any, p3: Any) -> bool:
        """Whether the path through three points turns left or goes straight on."""
        return measures.turns_left(p1, p2, p3)

    def jarvis_march(self, S: np.ndarray) -> np.ndarray:
        """The corners of the convex hull of (n, 2) points, anticlockwise from the leftmost."""
        return measures.convex_hull(np.asarray(S, float))

    def convex_poly_area(self, pts_cw: np.ndarray) -> float:
        """Positive for what `jarvis_march` gives."""
        return measures.polygon_area(np.asarray(pts_cw, float))


def _paying(reward: Any) -> Any:
    def get_reward(self: Any, robot_pos_init: np.ndarray, robot_pos_final: np.ndarray) -> Any:
        return reward(view_of(robot_pos_init), view_of(robot_pos_final))

    return get_reward


@stock("AreaMaximizer-v0", "get_reward")
class MaximizeShape(ShapeBase):
    get_reward = _paying(rewards.expand)


@stock("AreaMinimizer-v0", "get_reward")
class MinimizeShape(ShapeBase):
    get_reward = _paying(rewards.shrink)


@stock("WingspanMazimizer-v0", "get_reward")
class MaximizeXShape(ShapeBase):
    get_reward = _paying(rewards.widen)


@stock("HeightMaximizer-v0", "get_reward")
class MaximizeYShape(ShapeBase):
    get_reward = _paying(rewards.heighten)


__all__ = exports(globals())
