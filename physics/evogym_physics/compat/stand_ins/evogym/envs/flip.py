"""Turning over."""

from typing import Any

import numpy as np

from evogym_physics.tasks import rewards

from .._exports import exports
from ._stock import reset_result, stock
from ._views import ROBOT
from .base import *
from .base import BenchmarkBase


@stock("Flipper-v0", num_flips=0)
class Flipping(BenchmarkBase):
    num_flips: int  # whole turns, anticlockwise
    _skips_ort_obs_in = ("step",)

    def step(self, action: np.ndarray) -> Any:
        was = self.object_orientation_at_time(self.get_time(), ROBOT)
        result = self._stock_step(action)
        now = self.object_orientation_at_time(self.get_time(), ROBOT)
        self.num_flips += rewards.wraps(was, now)
        return result

    def reset(self, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed, options)
        self.num_flips = 0
        return reset_result(self._stock_observation())


__all__ = exports(globals())
