"""Balancing on a pole."""

from typing import Any

import numpy as np

from evogym_physics.tasks.catalogue import BALANCE_POINTS
from evogym_physics.tasks.rewards import balance

from .._exports import exports
from ._stock import stock
from ._views import view_of
from .base import *
from .base import BenchmarkBase


def _balancing(task_id: str) -> Any:
    target = BALANCE_POINTS[task_id]

    def get_obs(self: object, pos_final: np.ndarray) -> np.ndarray:
        """The way from the robot to the top of the pole. It is no part of the observation."""
        return np.subtract(target, np.mean(pos_final, axis=1))

    def get_reward(self: object, pos_init: np.ndarray, pos_final: np.ndarray) -> Any:
        return balance(*target)(view_of(pos_init), view_of(pos_final))

    return get_obs, get_reward


@stock("Balancer-v0", "get_reward")
class Balance(BenchmarkBase):
    _skips_ort_obs_in = ("step",)
    get_obs, get_reward = _balancing("Balancer-v0")


@stock("Balancer-v1", "get_reward")
class BalanceJump(BenchmarkBase):
    _skips_ort_obs_in = ("step",)
    get_obs, get_reward = _balancing("Balancer-v1")


__all__ = exports(globals())
