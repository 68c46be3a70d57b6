"""The simulator as scripts drive it."""

from typing import Dict, Set

import numpy as np

from evogym_physics.constants import CELL_SIZE
from evogym_physics.errors import InputError

from ._exports import exports
from .simulator_cpp import Sim
from .utils import *
from .world import EvoWorld


def _action_array(action: object) -> np.ndarray:
    """In its own floating type, if it has one."""
    try:
        values = np.asarray(action)
        if values.dtype.kind == "f":
            return values
        return np.reshape([float(value) for value in values.flat], values.shape)
    except (TypeError, ValueError):
        raise InputError(f"the action is {action!r}. Give a number for each actuator.") from None


class EvoSim(Sim):
    """A world in motion, in which every object with an actuator is a robot.

    Its readers give (2, n) arrays in voxels. `translate_object` takes world units, as in EvoGym.
    """

    VOXEL_SIZE = CELL_SIZE

    def __init__(self, world: EvoWorld) -> None:
        super().__init__()
        if not isinstance(world, EvoWorld):
            raise InputError(f"the world is {world!r}. Give an evogym.EvoWorld.")
        for name, obj in world.objects.items():
            self._read(obj.get_structure(), obj.get_connections(), name, *obj.get_pos())
        self.get_time()  # builds it, so that a bad robot is refused here

    def get_actuator_indices(self, robot_name: str) -> np.ndarray:
        """For each entry of an action, the flat index of the cell that it drives."""
        return self.get_indices_of_actuators(robot_name)[0]

    def get_dim_action_space(self, robot_name: str) -> int:
        return len(self._actions(robot_name))

    def set_action(self, robot_name: str, action: np.ndarray) -> None:
        """Target lengths, in an array of any shape. They are not clipped."""
        actions, values = self._actions(robot_name), _action_array(action).ravel()
        if len(values) != len(actions):
            raise InputError(
                f"the action has {len(values)} values, and {robot_name!r} has {len(actions)}"
                " actuators. Give one for each."
            )
        actions[:] = values

    def pos_at_time(self, time: int) -> np.ndarray:
        return super().pos_at_time(time) / CELL_SIZE

    def vel_at_time(self, time: int) -> np.ndarray:
        return super().vel_at_time(time) / CELL_SIZE

    def object_pos_at_time(self, time: int, object_name: str) -> np.ndarray:
        return super().object_pos_at_time(time, object_name) / CELL_SIZE

    def object_vel_at_time(self, time: int, object_name: str) -> np.ndarray:
        return super().object_vel_at_time(time, object_name) / CELL_SIZE

    def reset(self) -> None:
        """Back to time 0. The last actions still hold."""
        self.revert(0)


__all__ = exports(globals())
