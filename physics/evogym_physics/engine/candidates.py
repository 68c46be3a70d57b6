"""What may touch what, for the JAX backend.

A search lists everything within some reach. Its lists hold until points have closed in by that
much, which every substep checks. They have a fixed size, so a search takes the longest reach that
they have room for: a crowded or fast world is searched more often, and still comes out right.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE
from evogym_physics.types import CollisionData, StaticColliderData

# World units. A walker's points move about 0.03 in a control step.
REACHES = (0.085, 0.07, 0.055, 0.04, 0.025, 0.01, 0.003, 0.0)

# Static cells are looked up this many places each way from the middle of a moving cell.
WINDOW_RADIUS = 2

STATIC = -1  # in place of a point's index or an object's id


class Contacts(NamedTuple):
    """K corners of a cell M, each with a cell R that it may enter."""

    points: Array  # (7, K) int: the corner, its two neighbours in M, then R's corners
    static_positions: Array  # (2, 7, K), x and y for the points that are STATIC
    surface_sides: Array  # (4, K) bool, R's
    slanted_sides: Array | None  # (4, K) bool, R's; None if the terrain has no slopes
    times: Array  # (K,) int: 0 for an unused slot, 2 within one object, else 1
    can_sink: Array  # (K,) bool: M is the robot's and R is another object's


class Candidates(NamedTuple):
    contacts: Contacts
    folds: Array  # (2, F) int: robot cells that are near, but far apart in the body
    fold_mask: Array  # (F,) bool
    searched_at: Array  # (P, 2)
    reach: Array  # ()
    overflow: Array  # () bool: there was no room even for what touches now


class _Cells(NamedTuple):
    corners: Array  # (N, 4) int
    positions: Array  # (N, 4, 2)
    surface_sides: Array  # (N, 4) bool
    objects: Array  # (N,) int
    is_robot: Array  # (N,) bool
    slanted_sides: Array | None  # (N, 4) bool


def contact_capacity(cells: int) -> int:
    """A side that lies flat against another object needs 8 slots, and a pinch needs 2.

    So there is room for every cell of a body up to 64 wide to lie on the ground.
    """
    return min(8 * cells + 16, 4 * cells + 272)


def still_hold(candidates: Candidates, positions: Array) -> Array:
    """No two points have closed in by more than the range of all displacements, terrain's too."""
    moved = positions - candidates.searched_at
    spread = moved.max(axis=0, initial=0) - moved.min(axis=0, initial=0)
    return jnp.all(spread < candidates.reach)


def box_gaps(low: Array, high: Array, other_low: Array, other_high: Array) -> Array:
    """How far boxes (..., 2) are apart on their worse axis: at most 0 if they touch."""
    gaps = jnp.maximum(other_low - high, low - other_high)
    return jnp.maximum(gaps[..., 0], gaps[..., 1])


def may_fold(cells: CollisionData) -> Array:
    """(B, B): each pair, once, of robot surface cells more than a row or a column apart."""
    counts = cells.is_surface & cells.boxel_is_robot
    rows, columns = cells.boxel_world_vy, cells.boxel_world_vx
    apart = jnp.maximum(abs(rows[:, None] - rows), abs(columns[:, None] - columns)) > 1
    return jnp.triu(apart & counts[:, None] & counts)


def static_cells_at(places: Array, terrain: StaticColliderData) -> Array:
    """The surface cell at each (..., 2) column and row, or -1."""
    at_places = terrain.cell_lookup.at[places[..., 0], places[..., 1]]
    return at_places.get(mode="fill", fill_value=-1, wrap_negative_indices=False)


def _static_cells_near(centres: Array, terrain: StaticColliderData) -> _Cells:
    steps = np.arange(-WINDOW_RADIUS, WINDOW_RADIUS + 1)
    window = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1).reshape(-1, 2)
    places = jnp.floor(centres / CELL_SIZE).astype(int)[:, None] + window
    cell = static_cells_at(places, terrain).ravel()
    slanted = terrain.slanted_edge_mask
    return _Cells(
        corners=jnp.full((len(cell), 4), STATIC, jnp.int32),
        positions=terrain.point_positions[terrain.cell_vertices[cell]].astype(centres.dtype),
        surface_sides=terrain.surface_edge_mask[cell] & (cell >= 0)[:, None],
        objects=jnp.full(len(cell), STATIC, jnp.int32),
        is_robot=jnp.zeros(len(cell), bool),
        slanted_sides=None if slanted is None else slanted[cell],
    )


def _pairs(moving: int, static: int, among_moving: bool) -> np.ndarray:
    """(2, pairs) of (M, R): moving cells with each other, and each with its window both ways."""
    owners = np.repeat(np.arange(moving), static // moving)
    windows = moving + np.arange(static)
    mutual = np.indices((moving * among_moving, moving)).reshape(2, -1)
    return np.concatenate([mutual, [owners, windows], [windows, owners]], axis=1).astype(np.int32)


def _corner_gaps(cells: _Cells, m: np.ndarray, r: np.ndarray) -> Array:
    """(pairs, 4): from each corner of M to the box of R; infinite if they cannot collide."""
    low, high = cells.positions.min(axis=1), cells.positions.max(axis=1)
    corners = cells.positions[m]
    gaps = box_gaps(corners, corners, low[r, None], high[r, None])
    is_surface = cells.surface_sides.any(axis=1)
    is_shared = jnp.any(cells.corners[m, :, None] == cells.corners[r, None, :], axis=2)
    return jnp.where((is_surface[m] & is_surface[r])[:, None] & ~is_shared, gaps, jnp.inf)


def _first_true(mask: Array, size: int) -> tuple[Array, Array]:
    """The flat indices of the first `size` True entries, and which of those slots are in use."""
    running = jnp.cumsum(mask.ravel(), dtype=jnp.int32)
    wanted = jnp.arange(1, size + 1, dtype=jnp.int32)
    in_use = wanted <= running[-1]
    return jnp.where(in_use, jnp.searchsorted(running, wanted), 0), in_use


def _contacts(cells: _Cells, m: Array, corner: Array, r: Array, in_use: Array) -> Contacts:
    which_cell = jnp.stack([m, m, m, r, r, r, r])
    own_corners = (corner + np.array([[0], [1], [3]])) % 4
    which_corner = jnp.concatenate([own_corners, np.indices((4, len(m)))[0]])
    is_own = cells.objects[m] == cells.objects[r]
    return Contacts(
        points=cells.corners[which_cell, which_corner],
        static_positions=jnp.moveaxis(cells.positions[which_cell, which_corner], -1, 0),
        surface_sides=cells.surface_sides[r].T,
        slanted_sides=None if cells.slanted_sides is None else cells.slanted_sides[r].T,
        times=in_use * jnp.where(is_own, 2, 1).astype(jnp.int32),
        can_sink=in_use & cells.is_robot[m] & ~is_own,
    )


@jax.named_scope("candidates")
def search(
    positions: Array,
    moving: CollisionData,
    terrain: StaticColliderData | None,
    *,
    among_moving: bool = True,
) -> Candidates:
    """The candidates in a fixed order, so that forces sum the same whatever the reach."""
    positions = jax.lax.stop_gradient(positions)
    count = len(moving.boxel_mask)
    has_slopes = terrain is not None and terrain.slanted_edge_mask is not None
    cells = _Cells(
        moving.boxel_corners,
        positions[moving.boxel_corners],
        moving.surface_edge_mask & moving.boxel_mask[:, None],
        moving.boxel_object_id,
        moving.boxel_is_robot,
        jnp.zeros((count, 4), bool) if has_slopes else None,
    )
    low, high = cells.positions.min(axis=1), cells.positions.max(axis=1)
    longest_reach = jnp.array(jnp.inf)
    if terrain is not None:
        nearby = _static_cells_near((low + high) / 2, terrain)
        cells = jax.tree.map(lambda *both: jnp.concatenate(both), cells, nearby)
        widest = jnp.max(high - low, where=moving.is_surface[:, None], initial=0)
        longest_reach = (WINDOW_RADIUS - 0.01) * CELL_SIZE - widest / 2

    m, r = _pairs(count, len(cells.objects) - count, among_moving)
    gaps = _corner_gaps(cells, m, r)
    fold_gaps = box_gaps(low[:, None], high[:, None], low, high)
    fold_gaps = jnp.where(may_fold(moving), fold_gaps, jnp.inf)

    contact_slots, fold_slots = contact_capacity(count), 3 * count
    reaches = jnp.array(REACHES, positions.dtype)
    fits = (jnp.sum(gaps.ravel() <= reaches[:, None], axis=1) <= contact_slots) & (
        reaches <= longest_reach
    )
    # Too many folds at reach 0 is no loss: those that fit already prove the robot unstable.
    folds_fit = jnp.sum(fold_gaps.ravel() <= reaches[:, None], axis=1) <= fold_slots
    reach = jnp.max(reaches, where=fits & folds_fit, initial=0)

    chosen, in_use = _first_true(gaps <= reach, contact_slots)
    pair, corner = jnp.divmod(chosen, 4)
    folds, fold_mask = _first_true(fold_gaps <= reach, fold_slots)
    return Candidates(
        contacts=_contacts(cells, jnp.asarray(m)[pair], corner, jnp.asarray(r)[pair], in_use),
        folds=jnp.stack(jnp.divmod(folds, count)),
        fold_mask=fold_mask,
        searched_at=positions,
        reach=reach,
        overflow=~fits[-1],
    )
