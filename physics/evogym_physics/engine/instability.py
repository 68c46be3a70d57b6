"""EvoGym's test of whether a robot has folded onto itself."""

import jax
from jax import Array

from evogym_physics.engine.batching import gather
from evogym_physics.engine.boxes import Boxes, box_around, gap_between, stored_boxes
from evogym_physics.engine.candidates import Candidates
from evogym_physics.engine.compaction import count_true, pack
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.pairs import fold_gaps
from evogym_physics.engine.vectors import Vectors, from_pairs
from evogym_physics.types import CollisionData


def _outnumber_cells(folds: Array, cells: CollisionData) -> Array:
    return 2 * count_true(pack(folds)) > cells.n_robot_surface_boxels


@jax.named_scope("instability")
def is_unstable(candidates: Candidates, positions: Vectors, cells: CollisionData) -> Array:
    """`is_self_colliding`, from the candidates alone."""
    corners = stored(gather(jax.lax.stop_gradient(positions), cells.boxel_corners.T))
    boxes, count = stored_boxes(corners), len(cells.boxel_mask)
    pair = (Boxes(gather(boxes, cell), gather(boxes, count + cell)) for cell in candidates.folds)
    touch = gap_between(*pair) <= 0
    return _outnumber_cells(stored(candidates.fold_mask & touch), cells)


def is_self_colliding(positions: Array, collision_data: CollisionData) -> Array:
    """EvoGym's test of instability: the robot has folded onto itself.

    True if the ordered pairs of its surface cells that are more than a row or a column apart, and
    whose boxes touch, outnumber those cells.
    """
    corners = from_pairs(positions)[collision_data.boxel_corners.T]
    return _outnumber_cells(fold_gaps(box_around(corners), collision_data) <= 0, collision_data)
