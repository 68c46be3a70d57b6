"""Stages 4 and 5: the length limit and the rigid limit. Both move points and leave velocities."""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants, Scalar, default_physics_constants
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


@jax.named_scope("rigid_limit")
def limit_rigid_sides(
    positions: Array,
    is_free: Array,
    topology: SpringTopology,
    initial_lengths: Array,
    rigid_mask: Array,
    constants: PhysicsConstants,
) -> Array:
    """The sides of RIGID cells one after another, each seeing what the last one did."""
    limit = constants.rigid_limit_strain, constants.rigid_limit_gain
    springs = topology.rigid_schedule
    ends = jnp.concatenate([topology.a_idx[springs], topology.b_idx[springs]], axis=1)

    def limit_level(positions: Array, level: tuple[Array, ...]) -> tuple[Array, None]:
        ends, may_move, lengths, mask = level
        a, b = jnp.split(positions[ends], 2)
        shifts = _corrections(a - b, lengths, mask, *limit)
        moves = jnp.where(may_move, jnp.concatenate([-shifts, shifts]), 0)
        return positions.at[ends].add(moves), None

    levels = ends, is_free[ends], initial_lengths[springs], (springs >= 0) & rigid_mask[springs]
    return jax.lax.scan(limit_level, positions, levels)[0]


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
    rigid_mask = rigid_spring_mask & spring_mask
    return limit_rigid_sides(positions, is_free, topology, init_rest_length, rigid_mask, constants)
