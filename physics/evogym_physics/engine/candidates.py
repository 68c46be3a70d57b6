"""What may touch what, for the JAX backend.

A search lists everything within some reach. Its lists hold until points have closed in by that
much, which every substep checks. They have a fixed size, so a search takes the longest reach that
they have room for: a crowded or fast world is searched more often, and still comes out right.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.engine.batching import any_in_batch, gather
from evogym_physics.engine.boxes import Boxes, stored_boxes
from evogym_physics.engine.compaction import WORD, count_true, nth_true, pack
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.pairs import Pairs, all_pairs, fold_gaps, static_corners
from evogym_physics.engine.vectors import Vectors
from evogym_physics.types import CollisionData, StaticColliderData

# World units. A walker's points move about 0.03 in a control step.
REACHES = (0.085, 0.07, 0.055, 0.04, 0.025, 0.01, 0.003, 0.0)

STATIC = -1  # in place of a point's index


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
    folds: Array  # (2, F) int: robot cells, far apart in the body, that may come to touch
    fold_mask: Array  # (F,) bool
    searched_at: Vectors  # (P,)
    reach: Array  # ()
    overflow: Array  # () bool: there was no room even for what touches now


class _Attempt(NamedTuple):
    choice: Array  # () int, an index of REACHES
    near: Array  # a packed mask: contacts, then folds
    is_too_long: Array  # () bool, a shorter reach is worth trying


def contact_capacity(cells: int) -> int:
    """A side that lies flat against another object needs 8 slots, and a pinch needs 2.

    So there is room for every cell of a body up to 64 wide to lie on the ground.
    """
    return min(8 * cells + 16, 4 * cells + 272)


def still_hold(candidates: Candidates, positions: Vectors) -> Array:
    """No two points have closed in by more than the range of all displacements, terrain's too."""
    moved = jax.lax.stop_gradient(positions) - candidates.searched_at
    x, y, zero = moved.real, moved.imag, jnp.zeros((), moved.real.dtype)
    right, left, up, down = jax.lax.reduce(
        (x, -x, y, -y), (zero,) * 4, lambda a, b: tuple(map(jnp.maximum, a, b)), [0]
    )
    return jnp.maximum(right + left, up + down) < candidates.reach


def _contacts(
    chosen: Array,
    in_use: Array,
    pairs: Pairs,
    positions: Vectors,
    cells: CollisionData,
    terrain: StaticColliderData | None,
) -> Contacts:
    """From indices of the flattened `pairs.gaps`."""
    rows, pair_count = np.arange(7, dtype=np.int32)[:, None], pairs.gaps[0].size
    corner = sum((chosen >= k * pair_count).astype(jnp.int32) for k in (1, 2, 3))
    pair, is_r = chosen - corner * pair_count, rows >= 3
    cell = gather(pairs.cells, jnp.where(is_r, pair_count + pair, pair))
    # p, the corners 1 and 3 places after it, then R's. Side k is stored where corner k is.
    entries = stored(4 * cell + jnp.where(is_r, rows - 3, (corner + rows + rows // 2) & 3))

    is_moving = entries < cells.boxel_corners.size
    moving = jnp.where(is_moving, entries, 0)
    static = jnp.where(is_moving, 0, entries - cells.boxel_corners.size)
    surface_sides = gather(cells.surface_edge_mask, moving[3:])
    static_positions, slanted_sides = jnp.zeros(entries.shape, positions.dtype), None
    if terrain is not None:
        static_positions = static_corners(static, terrain, positions)
        static_sides = gather(terrain.surface_edge_mask, static[3:])
        surface_sides = jnp.where(is_moving[3:], surface_sides, static_sides)
        if terrain.slanted_edge_mask is not None:
            slanted_sides = gather(terrain.slanted_edge_mask, static[3:]) & ~is_moving[3:]

    m, r = moving[0] >> 2, moving[3] >> 2
    is_one_object = gather(cells.boxel_object_id, m) == gather(cells.boxel_object_id, r)
    times = stored(in_use * (1 + (is_moving[0] & is_moving[3] & is_one_object).astype(jnp.int32)))
    return Contacts(
        points=jnp.where(is_moving, gather(cells.boxel_corners, moving), STATIC),
        static_positions=static_positions,
        surface_sides=surface_sides,
        slanted_sides=slanted_sides,
        times=times,
        can_sink=(times == 1) & is_moving[0] & gather(cells.boxel_is_robot, m),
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
    positions, terrain = jax.lax.stop_gradient((positions, terrain))
    corners = stored(gather(positions, cells.boxel_corners.T))
    boxes = Boxes(*stored_boxes(corners))
    pairs, longest_reach = all_pairs(corners, boxes, cells, terrain, among_moving)

    # One list of gaps for contacts and folds, with the folds from the start of a word.
    filler = jnp.full(-pairs.gaps.size % WORD, jnp.inf, pairs.gaps.dtype)
    first_fold = pairs.gaps.size + len(filler)
    gaps = jnp.concatenate([pairs.gaps.ravel(), filler, fold_gaps(boxes, cells).ravel()])
    count = len(cells.boxel_mask)
    contact_slots, fold_slots = contact_capacity(count), 3 * count
    reaches = jnp.array(REACHES, gaps.dtype)

    def counts_of(near: Array) -> list[Array]:
        return [count_true(words) for words in jnp.split(near, [first_fold // WORD])]

    def try_reach(last: _Attempt) -> _Attempt:
        choice = last.choice + last.is_too_long
        near = pack(gaps <= reaches[choice])
        contacts, folds = counts_of(near)
        fits = (contacts <= contact_slots) & (folds <= fold_slots)
        fits &= reaches[choice] <= longest_reach
        return _Attempt(choice, near, ~fits & (choice < len(REACHES) - 1))

    untried = _Attempt(jnp.int32(-1), jnp.zeros(-(-len(gaps) // WORD), jnp.uint32), jnp.array(True))
    best = jax.lax.while_loop(lambda last: any_in_batch(last.is_too_long), try_reach, untried)

    contacts, folds = counts_of(best.near)
    slots = jnp.arange(contact_slots + fold_slots, dtype=jnp.int32)
    ranks = jnp.where(slots < contact_slots, slots, slots - contact_slots + contacts)
    chosen = nth_true(best.near, ranks)
    in_use = slots[:contact_slots] < contacts
    contacts_chosen = jnp.where(in_use, chosen[:contact_slots], 0)
    fold = jnp.maximum(chosen[contact_slots:] - first_fold, 0)
    first_cell = jax.lax.div(fold, jnp.int32(count))
    return Candidates(
        contacts=_contacts(contacts_chosen, in_use, pairs, positions, cells, terrain),
        folds=jnp.stack([first_cell, fold - first_cell * count]),
        fold_mask=slots[:fold_slots] < folds,
        searched_at=positions,
        reach=reaches[best.choice],
        # Too many folds at reach 0 is no loss: those that fit already prove the robot unstable.
        overflow=(contacts > contact_slots) | ~(longest_reach >= 0),
    )
