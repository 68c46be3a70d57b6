"""The classes that a task of one's own is built on."""

import math
import os
from typing import Any, ClassVar, Dict, List

import numpy as np

from evogym_physics.constants import CELL_SIZE, HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.errors import InputError
from evogym_physics.host import measures
from evogym_physics.host.simulator import Points

from .. import *
from .. import EvoSim, EvoViewer, EvoWorld
from .._exports import exports
from .._version_1 import IS_V1, gym
from ..sim import _action_array
from ..viewer import IMAGE_MODES, WINDOW_MODES
from ._sim_files import DataPath

error, spaces, seeding = gym.error, gym.spaces, gym.utils.seeding

_LOWEST, _HIGHEST = np.array(LOWEST_ACTION), np.array(HIGHEST_ACTION)  # faster than floats


class EvoGymBase(gym.Env):
    """A world with a simulator and a viewer, and readers to observe it with, in voxels.

    A subclass sets the spaces, and writes `step` and `reset` around the ones here.
    """

    metadata: ClassVar = {
        "render.modes" if IS_V1 else "render_modes": [*WINDOW_MODES, *IMAGE_MODES]
    }

    def __init__(
        self,
        world: EvoWorld,
        render_mode: str | None = None,
        render_options: dict[str, Any] | None = None,
    ) -> None:
        self._sim = EvoSim(world)
        self._default_viewer = EvoViewer(self._sim)
        self._render_mode, self._render_options = render_mode, render_options

    @property
    def sim(self) -> EvoSim:
        return self._sim

    @property
    def default_viewer(self) -> EvoViewer:
        return self._default_viewer

    def step(self, action: Any) -> Any:
        """Steps with a dict of actions by robot, each clipped. True if a robot was unstable."""
        if not isinstance(action, dict):
            raise InputError('give the actions by the names of their robots: {"robot": action}.')
        for name, values in action.items():
            values = _action_array(values)
            clipped = np.minimum(np.maximum(values, _LOWEST), _HIGHEST)
            self._sim.set_action(name, clipped.astype(values.dtype, copy=False))  # as EvoGym rounds
        is_unstable = self._sim.step()
        if self._render_mode in WINDOW_MODES:
            self.render()
        return is_unstable

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """As in EvoGym, the seed does nothing: the tasks draw from the module `random`."""
        self._sim.reset()

    def render(self, mode: str | None = None, *flags: bool, **options: bool) -> np.ndarray | None:
        """`EvoViewer.render`, by default in the mode and with the options of the constructor."""
        mode = mode or ("screen" if IS_V1 else self._render_mode)
        if mode is None:
            return None
        return self._default_viewer.render(mode, *flags, **(self._render_options or {}) | options)

    def close(self) -> None:
        self._default_viewer.close()

    def get_actuator_indices(self, robot_name: str) -> np.ndarray:
        return self._sim.get_actuator_indices(robot_name)

    def get_dim_action_space(self, robot_name: str) -> int:
        return self._sim.get_dim_action_space(robot_name)

    def get_time(self) -> int:
        return self._sim.get_time()

    def _from_voxels(self, lengths: np.ndarray) -> np.ndarray:
        return lengths

    def _from_world_units(self, lengths: np.ndarray) -> np.ndarray:
        return lengths / CELL_SIZE

    def pos_at_time(self, time: int) -> np.ndarray:
        return self._from_voxels(self._sim.pos_at_time(time))

    def vel_at_time(self, time: int) -> np.ndarray:
        return self._from_voxels(self._sim.vel_at_time(time))

    def object_pos_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._from_voxels(self._sim.object_pos_at_time(time, object_name))

    def object_vel_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._from_voxels(self._sim.object_vel_at_time(time, object_name))

    def object_orientation_at_time(self, time: int, object_name: str) -> float:
        return self._sim.object_orientation_at_time(time, object_name)

    def __points(self, name: str) -> Points:
        return self._sim._simulator.at(self.get_time(), name)

    def get_pos_com_obs(self, object_name: str) -> np.ndarray:
        """(2,): the mean of its points."""
        return self._from_world_units(self.__points(object_name).centre)

    def get_vel_com_obs(self, object_name: str) -> np.ndarray:
        return self._from_world_units(self.__points(object_name).velocity)

    def get_relative_pos_obs(self, object_name: str) -> np.ndarray:
        """(2n,): its points less their mean, all x and then all y."""
        return self._from_world_units(self.__points(object_name).offsets)

    def get_ort_obs(self, object_name: str) -> np.ndarray:
        return np.array([self.object_orientation_at_time(self.get_time(), object_name)])

    def get_floor_obs(
        self, object_name: str, terrain_list: list[str], sight_dist: int, sight_range: float = 5
    ) -> np.ndarray:
        """(2·sight_dist + 1,): the drop from its centre to the terrain, in bins a voxel wide."""
        return self.__scan(object_name, terrain_list, sight_dist, sight_range, upward=False)

    def get_ceil_obs(
        self, object_name: str, terrain_list: list[str], sight_dist: int, sight_range: float = 5
    ) -> np.ndarray:
        return self.__scan(object_name, terrain_list, sight_dist, sight_range, upward=True)

    def __scan(
        self, name: str, terrain: list[str], sight_dist: int, sight_range: float, upward: bool
    ) -> np.ndarray:
        measures.check_sight(terrain, sight_dist, sight_range)
        seer = self.__points(name).positions
        seen = self._sim._simulator.positions_of(terrain, self.get_time())
        return self._from_voxels(measures.scan(seer, seen, sight_dist, sight_range, upward))


class BenchmarkBase(EvoGymBase):
    """The same in world units, with a viewer that tracks the object "robot"."""

    DATA_PATH = DataPath()
    VOXEL_SIZE = CELL_SIZE

    def __init__(
        self,
        world: EvoWorld,
        render_mode: str | None = None,
        render_options: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(world, render_mode, render_options)
        self.default_viewer.track_objects("robot")

    if IS_V1:

        def step(self, action: Any) -> Any:
            return super().step({name: _action_array(each) + 1 for name, each in action.items()})

    def _from_voxels(self, lengths: np.ndarray) -> np.ndarray:
        return lengths * self.VOXEL_SIZE

    def _from_world_units(self, lengths: np.ndarray) -> np.ndarray:
        return lengths * (self.VOXEL_SIZE / CELL_SIZE)


__all__ = exports(globals())
