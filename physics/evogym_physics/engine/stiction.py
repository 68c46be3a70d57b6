"""Opt-in static friction, which EvoGym lacks. It acts on static terrain and on the plane y = 0.

Static terrain takes no force, so stiction is a correction to the friction on the moving point, and
the ordinary contact stage needs to know nothing of it.

A contact pushes with N = k·(base + depth), so a resting body hops, and touches in one substep of
some twenty. Stiction therefore also grips a point that hovers less than `base` above a side, with
the N that the same formula gives there. Without that, nothing would hold.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE, PhysicsConstants, Scalar
from evogym_physics.engine.candidates import STATIC, Contacts
from evogym_physics.engine.contact import add_at_points, find_touches
from evogym_physics.engine.pairs import static_cells_at
from evogym_physics.engine.vectors import from_pairs, to_pairs
from evogym_physics.types import Motion, SimState, StaticColliderData

_SATURATING_SPRING = 1  # a friction_model
_ALL_SIDES = 1  # a terrain_stiction_scope


class Grips(NamedTuple):
    """For each point, what stiction does to it in this substep."""

    extra_forces: Array  # (P, 2), to add to those of the contact stage
    normal: Array  # (P, 2), of its terrain-stiction contacts; zero if it has none
    limit: Array  # (P,), the largest μs·N among them


class _Footings(NamedTuple):
    """Moving points on or just over unslanted static sides."""

    points: Array  # int, or STATIC for an unused slot
    normals: Array  # (..., 2)
    pushes: Array  # N
    slips: Array  # the friction that the contact stage applies


def _touching(contacts: Contacts, state: SimState, constants: PhysicsConstants) -> _Footings:
    x, u = from_pairs(state.positions), from_pairs(state.velocities_true)
    touches = find_touches(contacts, x, u, constants)
    point, side_start, _ = touches.points
    is_footing = touches.has_side & (side_start == STATIC) & ~touches.is_slanted
    points = jnp.where(is_footing, point, STATIC)
    return _Footings(points, to_pairs(touches.normal), touches.push, touches.friction)


def _hovering(
    state: SimState, terrain: StaticColliderData, base: Scalar, stiffness: Scalar
) -> _Footings:
    sides = np.arange(4)[:, None]
    normals = jnp.array([[[0, -1]], [[1, 0]], [[0, 1]], [[-1, 0]]], state.positions.dtype)
    cells = static_cells_at(
        jnp.floor((state.positions - base * normals) / CELL_SIZE).astype(int), terrain
    )
    side_starts = terrain.point_positions[terrain.cell_vertices[cells, sides]]
    gaps = jnp.sum((state.positions - side_starts) * normals, axis=-1)
    is_near = (cells >= 0) & terrain.surface_edge_mask[cells, sides] & (gaps > 0) & state.point_mask
    if terrain.slanted_edge_mask is not None:
        is_near &= ~terrain.slanted_edge_mask[cells].any(axis=-1)
    points = jnp.where(is_near, jnp.arange(len(state.positions), dtype=jnp.int32), STATIC)
    return _Footings(
        points.ravel(),
        jnp.broadcast_to(normals, side_starts.shape).reshape(-1, 2),
        stiffness * jnp.maximum(base - gaps, 0).ravel(),
        jnp.zeros(gaps.size, gaps.dtype),
    )


def _positive(value: Scalar) -> Array:
    """The value if it is positive, else 1: for divisors of terms that are then switched off."""
    return jnp.where(value > 0, value, 1)


def _blend(
    slip: Array, speed: Array, weight: Scalar, limit: Array, stiffness: Scalar, switch: Scalar
) -> Array:
    """From holding at rest to slipping at speed. `weight` is gravity's pull along the surface."""
    hold = jnp.clip(-weight - stiffness * speed, -limit, limit)
    sliding = jnp.tanh(abs(speed) / _positive(switch))
    return jnp.where((stiffness > 0) & (switch > 0), (1 - sliding) * hold + sliding * slip, slip)


def ground_friction(slip: Array, speed: Array, push: Array, constants: PhysicsConstants) -> Array:
    limit = constants.ground_static_friction_const * jnp.maximum(push, 0)
    stiffness, switch = constants.ground_stiction_stiffness, constants.ground_stiction_switch_speed
    return _blend(slip, speed, 0.0, limit, stiffness, switch)


def _remembered_friction(
    slip: Array, speed: Array, slid: Array, limit: Array, constants: PhysicsConstants
) -> Array:
    slid = jnp.where(abs(slid) < constants.breakaway_threshold, 0, slid)
    if constants.friction_model == _SATURATING_SPRING:
        return -limit * jnp.tanh(constants.anchor_stiffness * slid / _positive(limit))
    hold = -constants.deformation_stiffness * slid - constants.deformation_damping * speed
    return jnp.where(abs(hold) <= limit, hold, slip)


def _families(footings: _Footings, constants: PhysicsConstants) -> tuple[Array, Array]:
    """Which footings the terrain family covers, and which the floor family."""
    on_terrain, faces_up = footings.points != STATIC, footings.normals[:, 1] > 0.5
    is_terrain = (
        on_terrain
        & constants.has_terrain_stiction
        & (constants.terrain_stiction_stiffness > 0)
        & (constants.terrain_stiction_switch_speed > 0)
        & (faces_up | (constants.terrain_stiction_scope == _ALL_SIDES))
    )
    return is_terrain, on_terrain & faces_up & ~is_terrain & constants.has_floor_stiction


@jax.named_scope("stiction")
def find_grips(
    contacts: Contacts, state: SimState, terrain: StaticColliderData, constants: PhysicsConstants
) -> Grips:
    footings = jax.tree.map(
        lambda *both: jnp.concatenate(both),
        _touching(contacts, state, constants),
        _hovering(state, terrain, constants.collision_base_dist, constants.collision_const_obj),
    )
    point, normals, push, slip = footings
    tangent = jnp.stack([-normals[:, 1], normals[:, 0]], axis=1)
    is_terrain, is_floor = _families(footings, constants)
    speed = jnp.sum(tangent * state.velocities_true[point], axis=1)
    weight = -constants.gravity * state.masses[point, 1] * tangent[:, 1]
    limit = constants.static_friction_const * push

    if constants.friction_constraint_mode != 0:
        on_terrain = slip  # `remember` holds the point instead
    elif constants.friction_model != 0:
        slid = jnp.sum(state.tangential_deformation[point] * tangent, axis=1)
        on_terrain = _remembered_friction(slip, speed, slid, limit, constants)
    else:
        family = constants.terrain_stiction_stiffness, constants.terrain_stiction_switch_speed
        on_terrain = _blend(slip, speed, weight, limit, *family)
    family = constants.floor_stiction_stiffness, constants.floor_stiction_switch_speed
    floor_limit = constants.floor_static_friction_const * push
    on_floor = _blend(slip, speed, weight, floor_limit, *family)
    extra = jnp.select([is_terrain, is_floor], [on_terrain, on_floor], slip) - slip

    zeros = jnp.zeros_like(state.positions)
    normal = add_at_points(zeros, point, is_terrain[:, None] * normals)
    return Grips(
        extra_forces=add_at_points(zeros, point, extra[:, None] * tangent),
        normal=normal / jnp.sqrt(_positive(jnp.sum(normal**2, axis=1, keepdims=True))),
        limit=zeros[:, 0].at[point].max(jnp.where(is_terrain, limit, 0)),
    )


def _along(vectors: Array, normal: Array) -> Array:
    return jnp.sum(vectors * normal, axis=1, keepdims=True) * normal


def _add_slide(grips: Grips, motion: Motion, start: Array, constants: PhysicsConstants) -> Motion:
    assert motion.friction is not None
    memory, moved = motion.friction.tangential_deformation, motion.positions - start
    slid = memory + moved - _along(moved, grips.normal)
    slid -= (1 - constants.deformation_normal_bleed) * _along(slid, grips.normal)
    is_saturating = constants.friction_model == _SATURATING_SPRING
    stiffness = constants.anchor_stiffness if is_saturating else constants.deformation_stiffness
    size = jnp.sqrt(_positive(jnp.sum(slid**2, axis=1)))
    slid *= jnp.minimum(1, grips.limit / _positive(stiffness) / size)[:, None]
    memory = jnp.where(grips.limit[:, None] > 0, slid, constants.deformation_decay * memory)
    return motion._replace(friction=motion.friction._replace(tangential_deformation=memory))


def _hold_to_anchors(
    grips: Grips, motion: Motion, is_free: Array, constants: PhysicsConstants
) -> Motion:
    """Along the surface only, so that a foot can still lift."""
    memory, is_touching = motion.friction, grips.limit > 0
    assert memory is not None
    drift = motion.positions - memory.friction_anchor
    drift -= _along(drift, grips.normal)
    reach = grips.limit / _positive(constants.friction_anchor_stiffness)
    is_held = is_touching & memory.friction_anchor_active & (jnp.sum(drift**2, axis=1) <= reach**2)
    share = jnp.where(is_held[:, None] & is_free, constants.friction_anchor_correction, 0)
    # The speed goes too: left alone, it would grow without bound under a steady force.
    sliding = motion.velocities - _along(motion.velocities, grips.normal)

    untouched_for = jnp.where(is_touching, 0, memory.friction_anchor_no_contact_count + 1)
    persists = untouched_for <= constants.friction_anchor_persist_substeps
    is_active = is_touching | (memory.friction_anchor_active & persists)
    is_new = (is_touching & ~is_held)[:, None]
    return motion._replace(
        positions=motion.positions - share * drift,
        velocities=motion.velocities - share * sliding,
        friction=memory._replace(
            friction_anchor=jnp.where(is_new, motion.positions, memory.friction_anchor),
            friction_anchor_active=is_active,
            friction_anchor_no_contact_count=jnp.where(is_active, untouched_for, 0),
        ),
    )


def remember(
    grips: Grips, motion: Motion, start: Array, is_free: Array, constants: PhysicsConstants
) -> Motion:
    """After the limits: updates the friction memory, or pulls points back to their anchors."""
    if constants.friction_constraint_mode != 0:
        return _hold_to_anchors(grips, motion, is_free, constants)
    return _add_slide(grips, motion, start, constants)
