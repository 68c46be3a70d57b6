"""What may touch what, for the JAX backend.

A search lists everything within some reach. Its lists hold until points have closed in by that
much, which every substep checks. They have a fixed size, so a search takes the longest reach that
they have room for: a crowded or fast world is searched more often, and still comes out right.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE
from evogym_physics.engine.batching import any_in_batch, gather
from evogym_physics.engine.boxes import Boxes, box_around, gap_between
from evogym_physics.engine.compaction import PackedMask, nth_true, pack
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.vectors import Vectors, from_pairs, to_pairs
from evogym_physics.types import CollisionData, StaticColliderData

# World units. A walker's points move about 0.03 in a control step.
REACHES = (0.085, 0.07, 0.055, 0.04, 0.025, 0.01, 0.003, 0.0)

# Static cells are looked up this many places each way from the middle of a moving cell.
WINDOW_RADIUS = 2

STATIC = -1  # in place of a point's index or an object's id

Result = TypeVar("Result")


class Contacts(NamedTuple):
    """K corners of a cell M, each with a cell R that it may enter."""

    points: Array  # (7, K) int: the corner, its two neighbours in M, then R's corners
    static_positions: Vectors  # (7, K), for the points that are STATIC
    surface_sides: Array  # (4, K) bool, R's
    slanted_sides: Array | None  # (4, K) bool, R's; None if the terrain has no slopes
    times: Array  # (K,) int: 0 for an unused slot, 2 within one object, else 1
    can_sink: Array  # (K,) bool: M is the robot's and R is another object's


class Candidates(NamedTuple):
    contacts: Contacts
    folds: Array  # (2, F) int: robot cells that are near, but far apart in the body
    fold_mask: Array  # (F,) bool
    searched_at: Vectors  # (P,)
    reach: Array  # ()
    overflow: Array  # () bool: there was no room even for what touches now


class _Cells(NamedTuple):
    corners: Array  # (4, N) int
    positions: Vectors  # (4, N)
    surface_sides: Array  # (4, N) bool
    objects: Array  # (N,) int
    is_robot: Array  # (N,) bool
    slanted_sides: Array | None  # (4, N) bool


class _Attempt(NamedTuple):
    choice: Array  # () int, an index of REACHES
    near: PackedMask
    folds: PackedMask
    fits: Array  # () bool, for the contacts
    is_too_long: Array  # () bool, a shorter reach is worth trying


def contact_capacity(cells: int) -> int:
    """A side that lies flat against another object needs 8 slots, and a pinch needs 2.

    So there is room for every cell of a body up to 64 wide to lie on the ground.
    """
    return min(8 * cells + 16, 4 * cells + 272)


def still_hold(candidates: Candidates, positions: Vectors) -> Array:
    """No two points have closed in by more than the range of all displacements, terrain's too."""
    moved = jax.lax.stop_gradient(positions) - candidates.searched_at
    x, y = (axis.max(initial=0) - axis.min(initial=0) for axis in (moved.real, moved.imag))
    return jnp.maximum(x, y) < candidates.reach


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


def _static_cells_near(centres: Vectors, terrain: StaticColliderData) -> _Cells:
    """The window round each of B centres, as (places in a window · B) cells."""
    steps = np.arange(-WINDOW_RADIUS, WINDOW_RADIUS + 1, dtype=np.int32)
    window = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1).reshape(-1, 1, 2)
    places = jnp.floor(to_pairs(centres) / CELL_SIZE).astype(jnp.int32) + window
    found = stored(static_cells_at(places, terrain).ravel())
    entries = 4 * jnp.maximum(found, 0) + np.arange(4, dtype=np.int32)[:, None]
    points = from_pairs(terrain.point_positions).astype(centres.dtype)
    slanted = terrain.slanted_edge_mask
    return _Cells(
        corners=jnp.full(entries.shape, STATIC, jnp.int32),
        positions=stored(gather(points, gather(terrain.cell_vertices.ravel(), entries))),
        surface_sides=gather(terrain.surface_edge_mask.ravel(), entries) & (found >= 0),
        objects=jnp.full(len(found), STATIC, jnp.int32),
        is_robot=jnp.zeros(len(found), bool),
        slanted_sides=None if slanted is None else gather(slanted.ravel(), entries),
    )


def _corner_gaps(m: _Cells, r: _Cells) -> Array:
    """(4, ...): from each corner of M to the box of R; infinite if they cannot collide."""
    box = Boxes(*map(stored, box_around(r.positions)))
    gaps = gap_between(Boxes(m.positions, m.positions), box)
    is_shared = reduce(jnp.logical_or, (m.corners == corner for corner in r.corners))
    are_surface = m.surface_sides.any(axis=0) & r.surface_sides.any(axis=0)
    return stored(jnp.where(are_surface & ~is_shared, gaps, jnp.inf))


def _all_corner_gaps(moving: _Cells, nearby: _Cells | None, among_moving: bool) -> Array:
    """(4, partners, B). The partners of a cell: all moving ones, its window, and that as M."""
    count = len(moving.objects)

    def in_rows(cells: _Cells, width: int) -> _Cells:
        return jax.tree.map(lambda table: table.reshape(*table.shape[:-1], -1, width), cells)

    own = in_rows(moving, count)
    gaps = [jnp.where(among_moving, _corner_gaps(own, in_rows(moving, 1)), jnp.inf)]
    if nearby is not None:
        windows = in_rows(nearby, count)
        gaps += [_corner_gaps(own, windows), _corner_gaps(windows, own)]
    return jnp.concatenate(gaps, axis=1)


def _contacts(moving: _Cells, nearby: _Cells | None, near: PackedMask, slots: int) -> Contacts:
    """`near` marks entries of `_all_corner_gaps`."""
    cells, count, window = moving, len(moving.objects), 0
    if nearby is not None:
        cells = jax.tree.map(lambda *both: jnp.concatenate(both, axis=-1), moving, nearby)
        window = len(nearby.objects) // count
    ranks = jnp.arange(slots, dtype=jnp.int32)
    in_use, entry = ranks < near.total, nth_true(near, ranks)
    partners = count + 2 * window
    corner, partner, own = entry // (partners * count), entry // count % partners, entry % count
    is_turned = partner >= count + window
    in_window = count + (partner - count - window * is_turned) * count + own
    other = jnp.where(partner < count, partner, in_window)
    m, r = stored(jnp.where(is_turned, other, own)), stored(jnp.where(is_turned, own, other))

    rows = np.arange(7, dtype=np.int32)[:, None]
    which_corner = jnp.where(rows < 3, (corner + rows + rows // 2) & 3, rows - 3)
    entries = stored(which_corner * len(cells.objects) + jnp.where(rows < 3, m, r))
    is_own = gather(cells.objects, m) == gather(cells.objects, r)
    slanted = cells.slanted_sides
    return Contacts(
        points=gather(cells.corners.ravel(), entries),
        static_positions=gather(cells.positions.ravel(), entries),
        surface_sides=gather(cells.surface_sides.ravel(), entries[3:]),
        slanted_sides=None if slanted is None else gather(slanted.ravel(), entries[3:]),
        times=in_use * jnp.where(is_own, 2, 1).astype(jnp.int32),
        can_sink=in_use & gather(cells.is_robot, m) & ~is_own,
    )


@partial(jax.jit, static_argnames="among_moving")
@jax.named_scope("candidates")
def search(
    positions: Vectors,
    cells: CollisionData,
    terrain: StaticColliderData | None,
    *,
    among_moving: bool = True,
) -> Candidates:
    """The candidates in a fixed order, so that forces sum the same whatever the reach."""
    positions = jax.lax.stop_gradient(positions)
    count = len(cells.boxel_mask)
    has_slopes = terrain is not None and terrain.slanted_edge_mask is not None
    moving = _Cells(
        cells.boxel_corners.T,
        stored(gather(positions, cells.boxel_corners.T)),
        cells.surface_edge_mask.T & cells.boxel_mask,
        cells.boxel_object_id,
        cells.boxel_is_robot,
        jnp.zeros((4, count), bool) if has_slopes else None,
    )
    low, high = boxes = Boxes(*map(stored, box_around(moving.positions)))
    nearby, longest_reach = None, jnp.array(jnp.inf)
    if terrain is not None:
        nearby = _static_cells_near((low + high) / 2, terrain)
        sizes = jnp.maximum((high - low).real, (high - low).imag)
        widest = jnp.max(sizes, where=cells.is_surface, initial=0)
        longest_reach = (WINDOW_RADIUS - 0.01) * CELL_SIZE - widest / 2

    gaps = stored(_all_corner_gaps(moving, nearby, among_moving))
    fold_gaps = gap_between(Boxes(low[:, None], high[:, None]), boxes)
    fold_gaps = stored(jnp.where(may_fold(cells), fold_gaps, jnp.inf))
    contact_slots, fold_slots = contact_capacity(count), 3 * count
    reaches = jnp.array(REACHES, gaps.dtype)

    def try_reach(last: _Attempt) -> _Attempt:
        choice = last.choice + last.is_too_long
        reach = reaches[choice]
        near, folds = pack(gaps <= reach), pack(fold_gaps <= reach)
        fits = (near.total <= contact_slots) & (reach <= longest_reach)
        # Too many folds at reach 0 is no loss: those that fit already prove the robot unstable.
        is_too_long = ~(fits & (folds.total <= fold_slots)) & (choice < len(REACHES) - 1)
        return _Attempt(choice, near, folds, fits, is_too_long)

    nothing = zeros_like_result(lambda: (pack(gaps <= 0), pack(fold_gaps <= 0)))
    untried = _Attempt(jnp.int32(-1), *nothing, jnp.array(False), jnp.array(True))
    best = jax.lax.while_loop(lambda last: any_in_batch(last.is_too_long), try_reach, untried)
    ranks = jnp.arange(fold_slots, dtype=jnp.int32)
    return Candidates(
        contacts=_contacts(moving, nearby, best.near, contact_slots),
        folds=jnp.stack(jnp.divmod(nth_true(best.folds, ranks), count)),
        fold_mask=ranks < best.folds.total,
        searched_at=positions,
        reach=reaches[best.choice],
        overflow=~best.fits,
    )


def zeros_like_result(function: Callable[[], Result]) -> Result:
    """A first value for a loop's carry, so that the function is compiled only inside the loop."""
    return jax.tree.map(jnp.zeros_like, jax.eval_shape(function))
