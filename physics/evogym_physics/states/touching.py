"""Which of the robot's cells touch something.

This is geometry, not force. The engine's contacts push far harder than a point weighs, so a body
at rest hops on them, and at most instants a foot that bears weight feels no force at all.
"""

from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE
from evogym_physics.states.kinematics import cross
from evogym_physics.types import CollisionData, StaticColliderData

CONTACT_MARGIN = 0.005  # world units, a twentieth of a cell: higher than those hops
LARGEST_MARGIN = CELL_SIZE / 2

# The places round a cell's centre that its stretched corners and the margin can reach.
_WINDOW = np.mgrid[-2:3, -2:3].reshape(2, -1).T.astype(np.int32)


def _clearance(cell: Array, other: Array) -> Array:
    """How far all of `other` lies outside the side of `cell` that it clears best; (..., 4, 2)."""
    sides = jnp.roll(cell, -1, axis=-2) - cell
    lengths = jnp.maximum(jnp.linalg.norm(sides, axis=-1), 1e-12)
    # Corner by corner, so that no array holds all sixteen pairs of a corner and a side.
    outward = (cross(other[..., corner, None, :] - cell, sides) for corner in range(4))
    return jnp.max(reduce(jnp.minimum, outward) / lengths, axis=-1)


def _gaps(cells: Array, others: Array) -> Array:
    """Between convex cells, by separating axes: negative where they overlap."""
    return jnp.maximum(_clearance(cells, others), _clearance(others, cells))


def _touches_terrain(corners: Array, terrain: StaticColliderData, margin: Array) -> Array:
    places = jnp.floor(corners.mean(axis=1) / CELL_SIZE).astype(jnp.int32)[:, None] + _WINDOW
    nearby = terrain.cell_lookup.at[places[..., 0], places[..., 1]].get(
        mode="fill", fill_value=-1, wrap_negative_indices=False
    )
    others = terrain.point_positions[terrain.cell_vertices[nearby]]
    return jnp.any((nearby >= 0) & (_gaps(corners[:, None], others) <= margin), axis=1)


def touching_cells(
    positions: Array,
    cells: CollisionData,
    terrain: StaticColliderData | None,
    robot_slots: int,
    margin: Array,
) -> Array:
    """(robot_slots,) bool: within `margin` of the floor plane, of terrain or of a moving cell."""
    all_corners = jax.lax.stop_gradient(positions)[cells.boxel_corners]
    corners = all_corners[:robot_slots]

    # Neighbours in the body are always side by side, which is no contact.
    rows, columns = cells.boxel_world_vy, cells.boxel_world_vx
    apart = jnp.maximum(
        abs(rows[:robot_slots, None] - rows), abs(columns[:robot_slots, None] - columns)
    )
    may_touch = cells.is_surface & (~cells.boxel_is_robot | (apart > 1))

    touches = jnp.any(may_touch & (_gaps(corners[:, None], all_corners) <= margin), axis=1)
    touches |= corners[..., 1].min(axis=1) <= margin
    if terrain is not None:
        touches |= _touches_terrain(corners, terrain, margin)
    return touches & cells.boxel_mask[:robot_slots]
