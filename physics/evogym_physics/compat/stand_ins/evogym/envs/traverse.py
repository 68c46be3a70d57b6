"""Crossing terrain."""

from typing import Any

import numpy as np

from evogym_physics import get_task
from evogym_physics.tasks import rewards

from .._exports import exports
from ._stock import observing_as, stock
from ._views import view_of
from .base import *
from .base import BenchmarkBase


@observing_as("UpStepper-v0")
class StairsBase(BenchmarkBase):
    """A subclass sets `sight_dist`, and has an object "ground" to scan."""

    _skips_ort_obs_in: tuple[str, ...] = "reset", "step"

    def get_reward(self, robot_pos_init: np.ndarray, robot_pos_final: np.ndarray) -> Any:
        return rewards.walk(view_of(robot_pos_init), view_of(robot_pos_final))


def _crossing(task_id: str, **attributes: Any) -> Any:
    if len(names := list(get_task(task_id).worlds[0].objects)) > 1:
        attributes["terrain_list"] = names
    return stock(task_id, sight_dist=5, **attributes)


_BLOCKS = [
    [*block.pos, block.grid_size[0]]
    for name, block in get_task("Traverser-v0").worlds[0].objects.items()
    if name != "ground"
]


@_crossing("UpStepper-v0")
class StepsUp(StairsBase): ...


@_crossing("DownStepper-v0")
class StepsDown(StairsBase): ...


@_crossing("ObstacleTraverser-v0")
class WalkingBumpy(StairsBase): ...


@_crossing("ObstacleTraverser-v1")
class WalkingBumpy2(StairsBase):
    _skips_ort_obs_in = ("reset",)


@_crossing("Hurdler-v0")
class VerticalBarrier(StairsBase):
    _skips_ort_obs_in = ("reset",)


@_crossing("PlatformJumper-v0")
class FloatingPlatform(StairsBase):
    _skips_ort_obs_in = ("reset",)


@_crossing("GapJumper-v0")
class Gaps(StairsBase):
    _skips_ort_obs_in = ("reset",)


@_crossing("Traverser-v0", blocks=_BLOCKS)
class BlockSoup(StairsBase):
    _skips_ort_obs_in = ("reset",)


__all__ = exports(globals())
