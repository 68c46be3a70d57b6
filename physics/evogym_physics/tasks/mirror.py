"""An episode simulated flipped left to right, while the task and the policy see it unflipped."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.build.mesh import Mesh
from evogym_physics.world.voxels import EMPTY

_FLIPPED_CORNERS = np.array([1, 0, 3, 2], np.int32)


class Mirror(NamedTuple):
    width: Array  # (), of the world
    twins: Array  # (P,) int: where each point of the unflipped robot is in the flipped state
    mask: Array  # (P,) bool, the unflipped state's points in use

    def positions(self, flipped: Array) -> Array:
        return self.vectors(flipped).at[:, 0].add(self.width)

    def vectors(self, flipped: Array) -> Array:
        return flipped[self.twins] * jnp.array([-1, 1], flipped.dtype)


def mirror_between(robot: Mesh, flipped: Mesh, columns: int, width: Array, mask: Array) -> Mirror:
    """Pairs up the two robots' points by their cells. Other objects' points keep their places.

    `mask` is that of the flipped state.
    """
    corners = jnp.asarray(flipped.cell_corners).reshape(-1, columns, 4)[:, ::-1, _FLIPPED_CORNERS]
    own = jnp.where(robot.cell_types[:, None] != EMPTY, robot.cell_corners, len(mask))
    twins = jnp.arange(len(mask), dtype=jnp.int32)
    twins = twins.at[own].set(corners.reshape(-1, 4).astype(jnp.int32), mode="drop")
    mask = mask.at[: len(robot.positions)].set(False).at[own].set(True, mode="drop")
    return Mirror(width, twins, mask)
