"""Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities."""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants, Scalar, default_physics_constants
from evogym_physics.engine.batching import any_in_batch, gather
from evogym_physics.engine.plan import RigidLevels
from evogym_physics.engine.springs import lengths_of, spring_vectors, sum_at_points
from evogym_physics.types import SpringTopology


def _corrections(
    vectors: Array, initial_lengths: Array, mask: Array, strain: Scalar, gain: Scalar
) -> Array:
    length = lengths_of(vectors, mask)
    allowed = jnp.clip(length, (1 - strain) * initial_lengths, (1 + strain) * initial_lengths)
    return jnp.where(mask, gain * (length - allowed) / length, 0)[:, None] * vectors


@jax.named_scope("length_limit")
def limit_lengths(
    positions: Array,
    is_free: Array,
    topology: SpringTopology,
    initial_lengths: Array,
    spring_mask: Array,
    constants: PhysicsConstants,
) -> Array:
    """All springs at once, from the same positions."""
    limit = constants.length_limit_strain, constants.length_limit_gain
    vectors = spring_vectors(positions, topology)
    shifts = _corrections(vectors, initial_lengths, spring_mask, *limit)
    return jnp.where(is_free, positions + sum_at_points(shifts, topology), positions)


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


@jax.named_scope("rigid_limit")
def limit_rigid_sides(
    positions: Array, is_free: Array, levels: RigidLevels, constants: PhysicsConstants
) -> Array:
    """The sides of RIGID cells one after another, each seeing what the last one did."""
    if len(levels.partners) == 0:
        return positions
    limit = constants.rigid_limit_strain, constants.rigid_limit_gain

    def limit_level(positions: Array, level: Array) -> Array:
        vectors = positions - gather(positions, levels.partners[level])
        lengths = levels.lengths[level]
        shifts = _corrections(vectors, lengths, lengths > 0, *limit)
        return jnp.where(is_free, positions - shifts, positions)

    # A loop of `used` rounds would be simpler, but has no reverse gradient.
    def limit_if_used(positions: Array, level: Array) -> tuple[Array, None]:
        is_used = any_in_batch(level < levels.used)
        return jax.lax.cond(is_used, limit_level, lambda same, _: same, positions, level), None

    return jax.lax.scan(limit_if_used, positions, jnp.arange(len(levels.partners)))[0]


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
    is_free = ~fixed & point_mask[:, None]
    positions = limit_lengths(
        positions, is_free, topology, init_rest_length, spring_mask, constants
    )
    levels = rigid_levels(topology, init_rest_length, rigid_spring_mask & spring_mask)
    return limit_rigid_sides(positions, is_free, levels, constants)
