"""Opt-in static friction, which EvoGym lacks. It acts on static terrain and on the plane y = 0.

Static terrain takes no force, so stiction is a correction to the friction on the moving point, and
the ordinary contact stage needs to know nothing of it.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants, Scalar
from evogym_physics.engine.candidates import STATIC, Contacts
from evogym_physics.engine.contact import Touches, add_at_points, find_touches
from evogym_physics.types import Motion, SimState

_SATURATING_SPRING = 1  # a friction_model
_ALL_SIDES = 1  # a terrain_stiction_scope


class Grips(NamedTuple):
    """For each point, what stiction does to it in this substep."""

    extra_forces: Array  # (P, 2), to add to those of the contact stage
    normal: Array  # (P, 2), of its terrain-stiction contacts; zero if it has none
    limit: Array  # (P,), the largest μs·N among them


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


def _families(touches: Touches, constants: PhysicsConstants) -> tuple[Array, Array]:
    """Which touches the terrain family covers, and which the floor family."""
    point, side_start, _ = touches.points
    on_terrain = (point != STATIC) & (side_start == STATIC) & ~touches.is_slanted
    faces_up = touches.normal.y > 0.5
    is_terrain = (
        on_terrain
        & constants.has_terrain_stiction
        & (constants.terrain_stiction_stiffness > 0)
        & (constants.terrain_stiction_switch_speed > 0)
        & (faces_up | (constants.terrain_stiction_scope == _ALL_SIDES))
    )
    return is_terrain, on_terrain & faces_up & ~is_terrain & constants.has_floor_stiction


@jax.named_scope("stiction")
def find_grips(contacts: Contacts, state: SimState, constants: PhysicsConstants) -> Grips:
    touches = find_touches(contacts, state.positions, state.velocities_true, constants)
    point, slip, tangent = touches.points[0], touches.friction, jnp.stack(touches.tangent, axis=1)
    is_terrain, is_floor = _families(touches, constants)
    speed = touches.tangent.dot(touches.velocities[0])
    weight = -constants.gravity * state.masses[point, 1] * touches.tangent.y
    limit = constants.static_friction_const * touches.push

    if constants.friction_constraint_mode != 0:
        on_terrain = slip  # `remember` holds the point instead
    elif constants.friction_model != 0:
        slid = jnp.sum(state.tangential_deformation[point] * tangent, axis=1)
        on_terrain = _remembered_friction(slip, speed, slid, limit, constants)
    else:
        family = constants.terrain_stiction_stiffness, constants.terrain_stiction_switch_speed
        on_terrain = _blend(slip, speed, weight, limit, *family)
    family = constants.floor_stiction_stiffness, constants.floor_stiction_switch_speed
    floor_limit = constants.floor_static_friction_const * touches.push
    on_floor = _blend(slip, speed, weight, floor_limit, *family)
    extra = jnp.select([is_terrain, is_floor], [on_terrain, on_floor], slip) - slip

    zeros = jnp.zeros_like(state.positions)
    normal = add_at_points(zeros, point, is_terrain[:, None] * jnp.stack(touches.normal, axis=1))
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
