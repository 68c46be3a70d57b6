"""How far apart the cells are that could meet: all moving ones, and the static ones near those."""

from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE
from evogym_physics.engine.batching import gather
from evogym_physics.engine.boxes import Boxes, box_around, gap_between
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.vectors import Vectors, to_pairs, vectors
from evogym_physics.types import CollisionData, StaticColliderData

# Static cells are looked up this many places each way from the middle of a moving cell.
WINDOW_RADIUS = 2


class Pairs(NamedTuple):
    """N rows of pairs of cells (M, R). Static cells are numbered after the B moving ones."""

    cells: Array  # (2, N, B) int
    gaps: Array  # (4, N, B), from each corner of M to the box of R; infinite if they cannot collide


def fold_gaps(boxes: Boxes, cells: CollisionData) -> Array:
    """(B, B): the gaps between the boxes of cells that may fold, or infinity.

    Those are each pair, once, of robot surface cells more than a row or a column apart.
    """
    counts = cells.is_surface & cells.boxel_is_robot
    rows, columns = cells.boxel_world_vy, cells.boxel_world_vx
    apart = jnp.maximum(abs(rows[:, None] - rows), abs(columns[:, None] - columns)) > 1
    gaps = gap_between(Boxes(boxes.low[:, None], boxes.high[:, None]), boxes)
    return jnp.where(jnp.triu(apart & counts[:, None] & counts), gaps, jnp.inf)


def static_cells_at(places: Array, terrain: StaticColliderData) -> Array:
    """The surface cell at each (..., 2) column and row, or -1."""
    at_places = terrain.cell_lookup.at[places[..., 0], places[..., 1]]
    return at_places.get(mode="fill", fill_value=-1, wrap_negative_indices=False)


def _windows(
    boxes: Boxes, cells: CollisionData, terrain: StaticColliderData
) -> tuple[Array, Array]:
    """(W, B): the static cells, or -1, round each moving one; and the reach that they cover."""
    low, high = boxes
    steps = np.arange(-WINDOW_RADIUS, WINDOW_RADIUS + 1, dtype=np.int32)
    window = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1).reshape(-1, 1, 2)
    places = jnp.floor(to_pairs(low + high) / (2 * CELL_SIZE)).astype(jnp.int32) + window
    sizes = jnp.maximum((high - low).real, (high - low).imag)
    widest = jnp.max(sizes, where=cells.is_surface, initial=0)
    return stored(static_cells_at(places, terrain)), (WINDOW_RADIUS - 0.01) * CELL_SIZE - widest / 2


def static_corners(entries: Array, terrain: StaticColliderData, like: Vectors) -> Vectors:
    """An entry is 4 · cell + corner."""
    points = gather(terrain.cell_vertices, entries)
    axes = (gather(terrain.point_positions, 2 * points + axis) for axis in range(2))
    return vectors(*axes).astype(like.dtype)


def _corner_gaps(m_corners: Vectors, r_boxes: Boxes, may_collide: Array) -> Array:
    """(4, ...): from each corner of M to the box of R."""
    gaps = gap_between(Boxes(m_corners, m_corners), r_boxes)
    return stored(jnp.where(may_collide, gaps, jnp.inf))


def _moving_pairs(corners: Vectors, boxes: Boxes, cells: CollisionData, may_collide: bool) -> Pairs:
    points, is_surface = cells.boxel_corners.T, cells.is_surface
    is_shared = reduce(jnp.logical_or, (points[:, :, None] == point for point in points))
    is_possible = may_collide & is_surface[:, None] & is_surface & ~is_shared
    gaps = _corner_gaps(corners[:, :, None], boxes, is_possible)
    return Pairs(jnp.indices(gaps.shape[1:], jnp.int32), gaps)


def _static_pairs(
    corners: Vectors,
    boxes: Boxes,
    cells: CollisionData,
    windows: Array,
    terrain: StaticColliderData,
) -> list[Pairs]:
    """Each moving cell with its window, both ways round."""
    entries = 4 * jnp.maximum(windows, 0) + np.arange(4, dtype=np.int32)[:, None, None]
    nearby = stored(static_corners(entries, terrain, corners))
    is_possible, count = cells.is_surface & (windows >= 0), windows.shape[1]
    moving = jnp.broadcast_to(jnp.arange(count, dtype=jnp.int32), windows.shape)
    both = jnp.stack([moving, count + jnp.maximum(windows, 0)])
    return [
        Pairs(both, _corner_gaps(corners[:, None], box_around(nearby), is_possible)),
        Pairs(both[::-1], _corner_gaps(nearby, boxes, is_possible)),
    ]


def all_pairs(
    corners: Vectors,
    boxes: Boxes,
    cells: CollisionData,
    terrain: StaticColliderData | None,
    among_moving: bool,
) -> tuple[Pairs, Array]:
    """From (4, B) moving corners: the pairs, and the reach within which none is missed."""
    moving = _moving_pairs(corners, boxes, cells, among_moving)
    if terrain is None:
        return moving, jnp.array(jnp.inf)
    windows, reach = _windows(boxes, cells, terrain)
    static = _static_pairs(corners, boxes, cells, windows, terrain)
    return jax.tree.map(lambda *rows: jnp.concatenate(rows, axis=1), moving, *static), reach
