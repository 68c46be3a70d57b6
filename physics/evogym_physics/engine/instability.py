"""EvoGym's test of whether a robot has folded onto itself."""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.engine.batching import gather
from evogym_physics.engine.boxes import Boxes, box_around, gap_between
from evogym_physics.engine.candidates import Candidates, may_fold
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.vectors import Vectors, from_pairs
from evogym_physics.types import CollisionData


def _folds_outnumber_cells(
    first: Array, second: Array, mask: Array, positions: Vectors, cells: CollisionData
) -> Array:
    corners = stored(gather(jax.lax.stop_gradient(positions), cells.boxel_corners.T))
    low, high = map(stored, box_around(corners))
    pair = (Boxes(gather(low, cell), gather(high, cell)) for cell in (first, second))
    touching = jnp.sum(mask & (gap_between(*pair) <= 0), dtype=jnp.int32)
    return 2 * touching > cells.n_robot_surface_boxels


@jax.named_scope("instability")
def is_unstable(candidates: Candidates, positions: Vectors, cells: CollisionData) -> Array:
    """`is_self_colliding`, from the candidates alone."""
    first, second = candidates.folds
    return _folds_outnumber_cells(first, second, candidates.fold_mask, positions, cells)


def is_self_colliding(positions: Array, collision_data: CollisionData) -> Array:
    """EvoGym's test of instability: the robot has folded onto itself.

    True if the ordered pairs of its surface cells that are more than a row or a column apart, and
    whose boxes touch, outnumber those cells.
    """
    cells = jnp.arange(len(collision_data.boxel_mask))
    mask, at = may_fold(collision_data), from_pairs(positions)
    return _folds_outnumber_cells(cells[:, None], cells, mask, at, collision_data)
