"""EvoGym's methods for reading a world: now, and at every earlier step of the episode."""

import copy
from collections.abc import Sequence
from numbers import Integral, Real
from typing import NamedTuple, NoReturn

import jax
import numpy as np
from numpy.typing import ArrayLike

from evogym_physics.constants import CELL_SIZE
from evogym_physics.errors import InputError
from evogym_physics.gym.simulation import Carried, Simulation
from evogym_physics.tasks import scans
from evogym_physics.tasks.actions import driven_axes
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.geometry import compute_orientation
from evogym_physics.world.evoworld import EvoWorld

ROBOT = "robot"
_LEAST_PADDING = 64  # points; objects of many sizes then share a compilation

_orientation = jax.jit(compute_orientation)
_floor_scan = jax.jit(scans.scan_floor, static_argnames=("sight_dist", "sight_range"))


def _padded(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(2, n) as (a power of two, 2), and the mask of the first n."""
    count = points.shape[1]
    padded = np.zeros((max(_LEAST_PADDING, 1 << count.bit_length()), 2))
    padded[:count] = points.T
    return padded, np.arange(len(padded)) < count


class _Scene(NamedTuple):
    world: EvoWorld
    names: list[str]  # the robot's, then the others sorted
    moving: dict[str, np.ndarray]  # each object's points among the moving ones
    static: dict[str, np.ndarray]  # each object's positions, (n, 2)


class Accessors:
    """The part of TaskEnv that reads. Lengths are in world units, of which a voxel has 0.1.

    A time is a count of steps since the reset. Points come as (2, n), a row of x and a row of y, in
    EvoGym's order. The robot's name is "robot"; `world.objects` has the others.
    """

    VOXEL_SIZE = CELL_SIZE

    task: Task
    body: np.ndarray
    _connections: ArrayLike | None
    _simulation: Simulation
    _moments: list[Carried]  # one for each time
    _scenes: dict[int, _Scene]  # by world index, filled on demand

    @property
    def world(self) -> EvoWorld:
        """The episode's objects and its robot, as they started. Editing it moves nothing."""
        return self._scene().world

    @property
    def sim(self) -> "SimView":
        return SimView(self)

    def get_time(self) -> int:
        """The steps since the reset. A step that was dropped, as an unstable one is, is not one."""
        return len(self._moments) - 1

    def get_actuator_indices(self, robot_name: str) -> np.ndarray:
        """For each entry of an action, the flat index in `body` of the cell that it drives."""
        if robot_name != ROBOT:
            raise InputError(f"there is no robot named {robot_name!r}. Use {ROBOT!r}.")
        return (np.flatnonzero(driven_axes(self.body)) // 2).astype(np.int32)

    def get_dim_action_space(self, robot_name: str) -> int:
        return len(self.get_actuator_indices(robot_name))

    def pos_at_time(self, time: int) -> np.ndarray:
        """Every point of the world: the robot's, then the other objects' by name."""
        return np.hstack([self.object_pos_at_time(time, name) for name in self._scene().names])

    def vel_at_time(self, time: int) -> np.ndarray:
        return np.hstack([self.object_vel_at_time(time, name) for name in self._scene().names])

    def object_pos_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._points(time, object_name)[0]

    def object_vel_at_time(self, time: int, object_name: str) -> np.ndarray:
        """The integrator's velocities, which miss direct corrections of position."""
        return self._points(time, object_name)[1]

    def object_orientation_at_time(self, time: int, object_name: str) -> float:
        """How far it has turned since time 0, counter-clockwise, in [0, 2π]."""
        now, mask = _padded(self.object_pos_at_time(time, object_name))
        at_first, _ = _padded(self.object_pos_at_time(0, object_name))
        with jax.enable_x64(True):
            return float(_orientation(now, at_first, mask))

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
        return self._scan(object_name, terrain_list, sight_dist, sight_range, y_sign=1)

    def get_ceil_obs(
        self,
        object_name: str,
        terrain_list: Sequence[str],
        sight_dist: int,
        sight_range: float = scans.SIGHT_RANGE,
    ) -> np.ndarray:
        """`get_floor_obs`, looking up."""
        return self._scan(object_name, terrain_list, sight_dist, sight_range, y_sign=-1)

    def _scan(
        self, name: str, terrain: Sequence[str], bins: int, sight_range: float, y_sign: int
    ) -> np.ndarray:
        if isinstance(terrain, str) or len(terrain) == 0:
            others = self._scene().names[1:]
            raise InputError(f"terrain_list is {terrain!r}. Give a list of names from {others}.")
        if not isinstance(bins, Integral) or bins < 0:
            raise InputError(f"sight_dist is {bins!r}. Give a whole number of voxels, 0 or more.")
        if not isinstance(sight_range, Real) or not 0 <= sight_range < np.inf:
            raise InputError(f"sight_range is {sight_range!r}. Give a number of voxels, 0 or more.")
        seen = np.hstack([self.object_pos_at_time(self.get_time(), each) for each in terrain])
        (points, mask), flip = _padded(seen), np.array([1, y_sign])
        centre = self.get_pos_com_obs(name)
        with jax.enable_x64(True):
            return np.array(_floor_scan(centre * flip, points * flip, mask, bins, sight_range))

    def _points(self, time: int, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Positions and velocities, as new arrays."""
        if not isinstance(time, Integral) or not 0 <= time <= self.get_time():
            raise InputError(f"time is {time!r}. Give a whole number from 0 to {self.get_time()}.")
        _, names, moving, static = self._scene()
        if name not in names:
            raise InputError(f"there is no object named {name!r}. Choose from {names}.")
        if name in static:
            return static[name].T.copy(), np.zeros(static[name].T.shape)
        motion = self._simulation.motion(self._moments[time])
        positions, velocities = (
            np.array(values[0, moving[name]].T, np.float64, order="C") for values in motion[:2]
        )
        return positions, velocities

    def _scene(self) -> _Scene:
        index = self._simulation.world_index(0)
        if index not in self._scenes:
            world = copy.deepcopy(self.task.worlds[index])
            names = [ROBOT, *sorted(world.objects)]
            world.add_from_array(ROBOT, self.body, *self.task.spawn, self._connections)
            info, template = self._simulation.render_info(0), self.task.templates[index]
            moving, static, end = {ROBOT: info.robot_point_indices}, {}, info.moving_point_count
            for obj in reversed(template.object_templates):  # their points follow the robot's
                if obj.is_dynamic:
                    moving[obj.name] = np.arange(end - obj.point_count, end)
                    end -= obj.point_count
                else:
                    static[obj.name] = obj.mesh.positions
            self._scenes[index] = _Scene(world, names, moving, static)
        return self._scenes[index]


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
            "env.sim only reads. Use env.step and env.reset, or evogym_physics.make, whose states"
            " can be kept, edited and stepped again."
        )

    set_action = step = reset = revert = translate_object = _refuse
