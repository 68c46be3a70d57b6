"""Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities."""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants, Scalar, default_physics_constants
from evogym_physics.engine.batching import gather, repeat
from evogym_physics.engine.fusion import stored, sum_over_rows
from evogym_physics.engine.plan import RigidLevels, Spokes
from evogym_physics.engine.springs import spokes_of, vectors_to
from evogym_physics.engine.vectors import (
    Vectors,
    from_pairs,
    length_of,
    scaled,
    to_pairs,
    vectors,
    where_by_axis,
)
from evogym_physics.types import SpringTopology


def _bands(initial_lengths: Array, strain: Scalar) -> tuple[Array, Array, Array]:
    """Which slots hold a spring, and the shortest and the longest that each may be."""
    return initial_lengths > 0, (1 - strain) * initial_lengths, (1 + strain) * initial_lengths


def _correction(
    far_ends: Array,
    is_used: Array,
    shortest: Array,
    longest: Array,
    ends: Vectors,
    positions: Vectors,
    gain: Scalar,
) -> Vectors:
    """How far a spring moves the end that is at `ends`."""
    vector = vectors_to(far_ends, is_used, ends, positions)
    length = length_of(vector)
    excess = length - jnp.clip(length, shortest, longest)
    return scaled(vector, jnp.where(is_used, gain * excess / length, 0))


@jax.named_scope("length_limit")
def limit_lengths(
    positions: Vectors, is_free: Array, spokes: Spokes, constants: PhysicsConstants
) -> Vectors:
    """All springs at once, from the same positions."""
    positions = stored(positions)
    rows = spokes.far_ends, *_bands(spokes.initial_lengths, constants.length_limit_strain)
    shifts = sum_over_rows(_correction, rows, (positions, positions, constants.length_limit_gain))
    return where_by_axis(is_free, positions + shifts, positions)


def rigid_levels(
    topology: SpringTopology, initial_lengths: Array, rigid_mask: Array, is_free: Array
) -> RigidLevels:
    """Moves each of this body's rigid sides to the earliest level that keeps their order.

    None moves to a later level than the schedule's, so the schedule's shape has room for all.
    """
    levels, width = topology.rigid_schedule.shape
    springs, points = topology.rigid_schedule.ravel(), is_free.shape[1]
    is_rigid = (springs >= 0) & rigid_mask[springs]
    ends = jnp.stack([topology.a_idx[springs], topology.b_idx[springs]], axis=1)
    all_levels, all_points = (jnp.arange(size, dtype=jnp.int32) for size in (levels, points))

    def place(so_far: tuple[Array, Array], side: tuple[Array, Array]) -> tuple[tuple, Array]:
        (earliest, filled), (ends, is_rigid) = so_far, side
        is_open = (all_levels >= gather(earliest, ends).max()) & (filled < width)
        slot = jnp.min(all_levels * width + filled, where=is_open & is_rigid, initial=len(springs))
        level = jax.lax.div(slot, jnp.int32(width))
        is_end = is_rigid & ((all_points == ends[0]) | (all_points == ends[1]))
        return (jnp.where(is_end, level + 1, earliest), filled + (all_levels == level)), slot

    earliest, slots = jnp.zeros_like(all_points), springs
    if levels:
        start = earliest, jnp.zeros_like(all_levels)
        (earliest, _), slots = jax.lax.scan(place, start, (ends, is_rigid))
    placed = jnp.full_like(springs, -1).at[slots].set(springs, mode="drop").reshape(levels, width)
    a, b, placed = topology.a_idx[placed], topology.b_idx[placed], jnp.tile(placed, 2)
    near_ends = jnp.hstack([a, b])
    return RigidLevels(
        ends=jnp.where(placed >= 0, near_ends, -1),
        far_ends=jnp.hstack([b, a]),
        lengths=jnp.where(placed >= 0, initial_lengths[placed], 0),
        is_free=is_free[:, near_ends].swapaxes(0, 1),
        used=earliest.max(),
    )


def _set_at_points(positions: Vectors, points: Array, moved: Vectors) -> Vectors:
    """Skips the points that are -1."""

    def put(old: Array, new: Array) -> Array:
        return old.at[points].set(new, mode="drop", wrap_negative_indices=False)

    if jax.default_backend() == "cpu":
        return put(positions, moved)
    # On a GPU, XLA scatters 128-bit numbers in a loop, with a round for each one of the batch.
    return vectors(put(positions.real, moved.real), put(positions.imag, moved.imag))


def _limit_level(level: Array, positions: Vectors, fixed: tuple) -> Vectors:
    tables, gain = fixed
    ends, far_ends, is_free, is_used, shortest, longest = (
        jax.lax.dynamic_index_in_dim(table, level, keepdims=False, allow_negative_indices=False)
        for table in tables
    )
    at = jnp.where(ends >= 0, gather(positions, jnp.maximum(ends, 0)), 0)
    shift = _correction(far_ends, is_used, shortest, longest, at, positions, gain)
    return _set_at_points(positions, ends, where_by_axis(is_free, at + shift, at))


@jax.named_scope("rigid_limit")
def limit_rigid_sides(
    positions: Vectors, levels: RigidLevels, constants: PhysicsConstants
) -> Vectors:
    """The sides of RIGID cells one after another, each seeing what the last one did."""
    if len(levels.ends) == 0:
        return positions
    bands = _bands(levels.lengths, constants.rigid_limit_strain)
    fixed = (levels.ends, levels.far_ends, levels.is_free, *bands), constants.rigid_limit_gain
    return repeat(_limit_level, len(levels.ends), levels.used, positions, fixed)


def resolve_edge_constraints(
    positions: Array,
    fixed: Array,
    topology: SpringTopology,
    init_rest_length: Array,
    spring_mask: Array,
    point_mask: Array,
    rigid_spring_mask: Array,
    constants: PhysicsConstants | None = None,
) -> Array:
    """The positions after both limits. Pinned points stay where they are."""
    constants = default_physics_constants() if constants is None else constants
    is_free = ~fixed.T & point_mask
    spokes = spokes_of(topology, init_rest_length, spring_mask)
    levels = rigid_levels(topology, init_rest_length, rigid_spring_mask & spring_mask, is_free)
    limited = limit_lengths(from_pairs(positions), is_free, spokes, constants)
    return to_pairs(limit_rigid_sides(limited, levels, constants))
