"""Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities."""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants, Scalar, default_physics_constants
from evogym_physics.engine.batching import repeat
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.plan import RigidLevels, Spokes
from evogym_physics.engine.springs import spokes_of, vectors_to
from evogym_physics.engine.vectors import (
    Vectors,
    from_pairs,
    length_of,
    scaled,
    to_pairs,
    where_by_axis,
)
from evogym_physics.types import SpringTopology


@jax.jit
def _correction(
    positions: Vectors, far_ends: Array, initial_lengths: Array, strain: Scalar, gain: Scalar
) -> Vectors:
    """How far one spring at each point moves that point."""
    vector = vectors_to(far_ends, initial_lengths, positions)
    length = length_of(vector)
    allowed = jnp.clip(length, (1 - strain) * initial_lengths, (1 + strain) * initial_lengths)
    return scaled(vector, jnp.where(initial_lengths > 0, gain * (length - allowed) / length, 0))


@jax.named_scope("length_limit")
def limit_lengths(
    positions: Vectors, is_free: Array, spokes: Spokes, constants: PhysicsConstants
) -> Vectors:
    """All springs at once, from the same positions."""
    limit = constants.length_limit_strain, constants.length_limit_gain
    positions = stored(positions)
    slots = zip(spokes.far_ends, spokes.initial_lengths, strict=True)
    first, *rest = (_correction(positions, *slot, *limit) for slot in slots)
    return where_by_axis(is_free, positions + sum(rest, first), positions)


def rigid_levels(
    topology: SpringTopology, initial_lengths: Array, rigid_mask: Array
) -> RigidLevels:
    """Moves each of this body's rigid sides to the earliest level that keeps their order."""
    springs, points = topology.rigid_schedule, len(topology.point_springs)
    ends = jnp.stack([topology.a_idx[springs], topology.b_idx[springs]], axis=1)
    ends = jnp.where(((springs >= 0) & rigid_mask[springs])[:, None], ends, points)  # dropped

    def place(next_level: Array, ends: Array) -> tuple[Array, Array]:
        level = next_level[ends].max(axis=0)
        return next_level.at[ends].set(level + 1, mode="drop"), level

    next_level, level = jax.lax.scan(place, jnp.zeros(points, jnp.int32), ends)
    nobody = jnp.broadcast_to(jnp.arange(points, dtype=jnp.int32), (len(springs), points))
    slots = level[:, None], ends
    lengths = jnp.zeros(nobody.shape, initial_lengths.dtype)
    return RigidLevels(
        partners=nobody.at[slots].set(ends[:, ::-1], mode="drop"),
        lengths=lengths.at[slots].set(initial_lengths[springs][:, None], mode="drop"),
        used=next_level.max(),
    )


def _limit_level(level: Array, positions: Vectors, fixed: tuple) -> Vectors:
    is_free, levels, limit = fixed
    partners, lengths = (
        jax.lax.dynamic_index_in_dim(table, level, keepdims=False, allow_negative_indices=False)
        for table in (levels.partners, levels.lengths)
    )
    moved = positions + _correction(positions, partners, lengths, *limit)
    return where_by_axis(is_free, moved, positions)


@jax.named_scope("rigid_limit")
def limit_rigid_sides(
    positions: Vectors, is_free: Array, levels: RigidLevels, constants: PhysicsConstants
) -> Vectors:
    """The sides of RIGID cells one after another, each seeing what the last one did."""
    if len(levels.partners) == 0:
        return positions
    fixed = is_free, levels, (constants.rigid_limit_strain, constants.rigid_limit_gain)
    return repeat(_limit_level, len(levels.partners), levels.used, positions, fixed)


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
    levels = rigid_levels(topology, init_rest_length, rigid_spring_mask & spring_mask)
    limited = limit_lengths(from_pairs(positions), is_free, spokes, constants)
    return to_pairs(limit_rigid_sides(limited, is_free, levels, constants))
