"""EvoGym's test of whether a robot has folded onto itself."""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.engine.candidates import Candidates, box_gaps, may_fold
from evogym_physics.types import CollisionData


def _folds_outnumber_cells(
    first: Array, second: Array, mask: Array, positions: Array, cells: CollisionData
) -> Array:
    corners = positions[cells.boxel_corners.T]
    low, high = corners.min(axis=0), corners.max(axis=0)
    touch = box_gaps(low[first], high[first], low[second], high[second]) <= 0
    return 2 * jnp.sum(mask & touch) > cells.n_robot_surface_boxels


@jax.named_scope("instability")
def is_unstable(candidates: Candidates, positions: Array, cells: CollisionData) -> Array:
    """`is_self_colliding`, from the candidates alone."""
    first, second = candidates.folds
    return _folds_outnumber_cells(first, second, candidates.fold_mask, positions, cells)


def is_self_colliding(positions: Array, collision_data: CollisionData) -> Array:
    """EvoGym's test of instability: the robot has folded onto itself.

    True if the ordered pairs of its surface cells that are more than a row or a column apart, and
    whose boxes touch, outnumber those cells.
    """
    cells = jnp.arange(len(collision_data.boxel_mask))
    mask = may_fold(collision_data)
    return _folds_outnumber_cells(cells[:, None], cells, mask, positions, collision_data)
