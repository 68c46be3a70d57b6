"""EvoGym's methods for reading a world: now, and at every earlier step of the episode."""

import copy
from collections.abc import Sequence
from numbers import Integral
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.constants import CELL_SIZE
from evogym_physics.errors import InputError
from evogym_physics.gym.episodes import ROBOT, CompiledEpisodes, DirectEpisodes
from evogym_physics.host import measures
from evogym_physics.host.simulator import driven_cells
from evogym_physics.tasks import scans
from evogym_physics.tasks.definition import Task
from evogym_physics.world.evoworld import EvoWorld


class Accessors:
    """The part of TaskEnv that reads. Lengths are in world units, of which a voxel has 0.1.

    A time is a count of steps since the reset. Points come as (2, n), a row of x and a row of y, in
    EvoGym's order. The robot's name is "robot"; `world.objects` has the others.
    """

    VOXEL_SIZE = CELL_SIZE

    task: Task
    body: np.ndarray
    _connections: ArrayLike | None
    _episodes: DirectEpisodes | CompiledEpisodes
    _worlds: dict[int, EvoWorld]  # by world index, filled on demand

    @property
    def world(self) -> EvoWorld:
        """The episode's objects and its robot, as they started. Editing it moves nothing."""
        index = self._episodes.world_index
        if index not in self._worlds:
            world = self._worlds[index] = copy.deepcopy(self.task.worlds[index])
            world.add_from_array(ROBOT, self.body, *self.task.spawn, self._connections)
        return self._worlds[index]

    @property
    def sim(self) -> "SimView":
        return SimView(self)

    def get_time(self) -> int:
        """The steps since the reset. A step that was dropped, as an unstable one is, is not one."""
        return self._episodes.time

    def get_actuator_indices(self, robot_name: str) -> np.ndarray:
        """For each entry of an action, the flat index in `body` of the cell that it drives."""
        if robot_name != ROBOT:
            raise InputError(f"there is no robot named {robot_name!r}. Use {ROBOT!r}.")
        return driven_cells(self.body)

    def get_dim_action_space(self, robot_name: str) -> int:
        return len(self.get_actuator_indices(robot_name))

    def pos_at_time(self, time: int) -> np.ndarray:
        """Every point of the world: the robot's, then the other objects' by name."""
        return np.hstack([self.object_pos_at_time(time, name) for name in self._names()])

    def vel_at_time(self, time: int) -> np.ndarray:
        return np.hstack([self.object_vel_at_time(time, name) for name in self._names()])

    def object_pos_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._motion(time, object_name)[0].T.copy()

    def object_vel_at_time(self, time: int, object_name: str) -> np.ndarray:
        """The integrator's velocities, which miss direct corrections of position."""
        return self._motion(time, object_name)[1].T.copy()

    def object_orientation_at_time(self, time: int, object_name: str) -> float:
        """How far it has turned since time 0, counter-clockwise, in [0, 2π]."""
        at_first = measures.spokes(self._motion(0, object_name)[0])
        return measures.orientation(self._motion(time, object_name)[0], at_first)

    def get_pos_com_obs(self, object_name: str) -> np.ndarray:
        """(2,): the mean of its points."""
        return self.object_pos_at_time(self.get_time(), object_name).mean(axis=1)

    def get_vel_com_obs(self, object_name: str) -> np.ndarray:
        return self.object_vel_at_time(self.get_time(), object_name).mean(axis=1)

    def get_relative_pos_obs(self, object_name: str) -> np.ndarray:
        """(2n,): its points less their mean, all x and then all y."""
        points = self.object_pos_at_time(self.get_time(), object_name)
        return (points - points.mean(axis=1, keepdims=True)).ravel()

    def get_ort_obs(self, object_name: str) -> np.ndarray:
        """(1,): its orientation."""
        return np.array([self.object_orientation_at_time(self.get_time(), object_name)])

    def get_floor_obs(
        self,
        object_name: str,
        terrain_list: Sequence[str],
        sight_dist: int,
        sight_range: float = scans.SIGHT_RANGE,
    ) -> np.ndarray:
        """(2·sight_dist + 1,): the drop from its centre to the terrain, in bins a voxel wide.

        `sight_range`, the cap on a drop, is in voxels.
        """
        return self._scan(object_name, terrain_list, sight_dist, sight_range, upward=False)

    def get_ceil_obs(
        self,
        object_name: str,
        terrain_list: Sequence[str],
        sight_dist: int,
        sight_range: float = scans.SIGHT_RANGE,
    ) -> np.ndarray:
        """`get_floor_obs`, looking up."""
        return self._scan(object_name, terrain_list, sight_dist, sight_range, upward=True)

    def _scan(
        self, name: str, terrain: Sequence[str], bins: int, sight_range: float, upward: bool
    ) -> np.ndarray:
        measures.check_sight(terrain, bins, sight_range)
        seer, *seen = (self._motion(self.get_time(), each)[0] for each in (name, *terrain))
        return CELL_SIZE * measures.scan(seer, np.concatenate(seen), bins, sight_range, upward)

    def _motion(self, time: int, name: str) -> np.ndarray:
        if not isinstance(time, Integral) or not 0 <= time <= self.get_time():
            raise InputError(f"time is {time!r}. Give a whole number from 0 to {self.get_time()}.")
        if name not in self._names():
            raise InputError(f"there is no object named {name!r}. Choose from {self._names()}.")
        return self._episodes.motion(time, name)

    def _names(self) -> list[str]:
        return [ROBOT, *sorted(self.task.worlds[0].objects)]


class SimView:
    """`env.sim`: the readers of EvoGym's simulator. As there, lengths are in voxels."""

    VOXEL_SIZE = CELL_SIZE

    def __init__(self, env: Accessors) -> None:
        self._env = env
        self.get_time = env.get_time
        self.get_actuator_indices = env.get_actuator_indices
        self.get_dim_action_space = env.get_dim_action_space
        self.object_orientation_at_time = env.object_orientation_at_time

    def pos_at_time(self, time: int) -> np.ndarray:
        return self._env.pos_at_time(time) / CELL_SIZE

    def vel_at_time(self, time: int) -> np.ndarray:
        return self._env.vel_at_time(time) / CELL_SIZE

    def object_pos_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._env.object_pos_at_time(time, object_name) / CELL_SIZE

    def object_vel_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._env.object_vel_at_time(time, object_name) / CELL_SIZE

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError(
            "env.sim only reads. Use env.step and env.reset, or EvoGym's own EvoSim, which"
            " evogym_physics.compat.install() provides."
        )

    set_action = step = reset = revert = translate_object = _refuse
