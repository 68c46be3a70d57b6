"""Bodies, random draws from Python's global generator, and two small classes."""

from __future__ import annotations

import operator
import random
import time
from collections.abc import Callable
from typing import Optional, Tuple

import numpy as np

from evogym_physics.world import bodies, voxels

from ._exports import exports

VOXEL_TYPES = {
    name: getattr(voxels, name) for name in ("EMPTY", "RIGID", "SOFT", "H_ACT", "V_ACT", "FIXED")
}

BASELINE_ENV_NAMES = """
    Walker-v0 BridgeWalker-v0 BidirectionalWalker-v0 Carrier-v0 Carrier-v1 Pusher-v0 Pusher-v1
    Thrower-v0 Catcher-v0 BeamToppler-v0 BeamSlider-v0 Lifter-v0 Climber-v0 Climber-v1 Climber-v2
    UpStepper-v0 DownStepper-v0 ObstacleTraverser-v0 ObstacleTraverser-v1 Hurdler-v0
    PlatformJumper-v0 GapJumper-v0 Traverser-v0 CaveCrawler-v0 AreaMaximizer-v0 AreaMinimizer-v0
    WingspanMazimizer-v0 HeightMaximizer-v0 Flipper-v0 Jumper-v0 Balancer-v0 Balancer-v1
""".split()  # noqa: SIM905


def get_uniform(x: int) -> np.ndarray:
    return bodies.get_uniform(x)


def is_connected(robot: np.ndarray) -> bool:
    return bodies.is_connected(robot)


def has_actuator(robot: np.ndarray) -> bool:
    return bodies.has_actuator(robot)


def get_full_connectivity(robot: np.ndarray) -> np.ndarray:
    return bodies.get_full_connectivity(robot)


def hashable(robot: np.ndarray) -> str:
    return bodies.hashable(robot)


def _draws(odds: np.ndarray, count: int) -> np.ndarray:
    return np.cumsum(odds)[:-1].searchsorted([random.random() for _ in range(count)])


def draw(pd: np.ndarray) -> int:
    """An index, drawn by the weights `pd`."""
    return int(_draws(bodies.check_weights(pd), 1)[0])


def sample_robot(
    robot_shape: tuple[int, int], pd: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A body of floats and its links. It draws every cell until the body is valid.

    On a large grid that may take for ever, as in EvoGym; `evogym_physics.sample_robot` does not.
    """
    (height, width), odds = bodies.check_shape(robot_shape), bodies.check_odds(pd)
    while True:
        body = _draws(odds, height * width).reshape(height, width).astype(float)
        if has_actuator(body) and is_connected(body):
            return body, get_full_connectivity(body)


class Timer:
    """Paces a loop to so many steps a second. Without a target it never holds one back."""

    def __init__(self, target_step_frequency: int | None = None) -> None:
        self._period = 1 / target_step_frequency if target_step_frequency else 0
        self._due = self._second_began = time.monotonic()
        self._steps_this_second = self._steps_before = 0
        self.total_count = 0  # of whole seconds

    def should_step(self) -> bool:
        return time.monotonic() >= self._due

    def step(self, verbose: bool = False) -> None:
        """Counts a step. With `verbose`, prints the rate once a second."""
        now = time.monotonic()
        self._due = max(self._due + self._period, now)
        self._steps_this_second += 1
        if now - self._second_began >= 1:
            self.total_count += 1
            self._steps_before += self._steps_this_second
            if verbose:
                mean = self._steps_before / self.total_count
                print(f"{self._steps_this_second} steps a second, {mean:.1f} on average")
            self._second_began, self._steps_this_second = now, 0


def _elementwise(function: Callable[[int, int], int]) -> Callable[[Pair, Pair | int], Pair]:
    def method(self: Pair, b: Pair | int) -> Pair:
        other = b if isinstance(b, Pair) else Pair(b, b)
        return Pair(function(self.x, other.x), function(self.y, other.y))

    return method


class Pair:
    """Two whole numbers. Arithmetic is on each, with a Pair or a number; `/` rounds down."""

    def __init__(self, x: int, y: int) -> None:
        self.x, self.y = operator.index(x), operator.index(y)

    __add__ = _elementwise(operator.add)
    __sub__ = _elementwise(operator.sub)
    __mul__ = _elementwise(operator.mul)
    __truediv__ = __floordiv__ = _elementwise(operator.floordiv)
    __mod__ = _elementwise(operator.mod)
    each_max = _elementwise(max)
    each_min = _elementwise(min)

    def __getitem__(self, key: int) -> int:
        if key not in (0, 1):
            raise IndexError(f"a Pair has the entries 0 and 1, and no {key!r}")
        return self.y if key else self.x

    def __eq__(self, b: object) -> bool:
        if isinstance(b, Pair):
            return self.x == b.x and self.y == b.y
        return isinstance(b, int) and self.x == self.y == b

    def __hash__(self) -> int:
        return hash((self.x, self.y))

    def abs(self) -> Pair:
        return Pair(abs(self.x), abs(self.y))

    def copy(self) -> Pair:
        return Pair(self.x, self.y)

    def __str__(self) -> str:
        return f"({self.x}, {self.y})"

    def __repr__(self) -> str:
        return f"Pair{self}"


__all__ = exports(globals())
