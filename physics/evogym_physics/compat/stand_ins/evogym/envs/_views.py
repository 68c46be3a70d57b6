"""What the stock tasks' formulas look at: the simulator itself, or a subclass's own readers."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from evogym_physics.constants import CELL_SIZE
from evogym_physics.host.simulator import Points
from evogym_physics.host.views import HostView

ROBOT = "robot"
_READERS = (
    "get_time",
    "object_pos_at_time",
    "object_vel_at_time",
    "object_orientation_at_time",
    "convex_poly_area",
    "jarvis_march",
)


def view_of(robot: np.ndarray, item: np.ndarray | None = None) -> Any:
    """A view of the (2, n) positions that a helper was given."""
    return HostView(points_of(robot), None if item is None else points_of(item))


def points_of(positions: np.ndarray, velocities: np.ndarray | None = None) -> Points:
    motion = np.array([positions, positions if velocities is None else velocities], float)
    return Points(motion.swapaxes(1, 2))


class _ReadPoints:
    """An object at the present step, by the environment's methods. Each is called on demand."""

    def __init__(self, env: Any, name: str) -> None:
        self._env, self._when = env, (env.get_time(), name)
        self._points = points_of(env.object_pos_at_time(*self._when))

    def __getattr__(self, measure: str) -> Any:
        return getattr(self._points, measure)

    @cached_property
    def velocity(self) -> np.ndarray:
        return np.mean(self._env.object_vel_at_time(*self._when), axis=1)

    @cached_property
    def angle(self) -> float:
        return self._env.object_orientation_at_time(*self._when)

    @cached_property
    def area(self) -> float:
        return self._env.convex_poly_area(self._env.jarvis_march(self._points.positions))


def view_maker(cls: type, item: str | None) -> Callable[[Any], Any]:
    """Gives an environment's present view. The simulator's is quicker, if no reader is replaced."""
    originals = [(name, getattr(cls, name)) for name in _READERS if hasattr(cls, name)]

    def view_now(env: Any) -> Any:
        is_stock = env.VOXEL_SIZE == CELL_SIZE
        for name, original in originals:
            is_stock &= getattr(getattr(env, name), "__func__", None) is original
        if is_stock:
            now = env._sim._simulator.now
            return HostView(now(ROBOT), item and now(item))
        return HostView(_ReadPoints(env, ROBOT), item and _ReadPoints(env, item))

    return view_now
