"""Stage 1: contact forces, and how deep the robot has sunk.

A corner p of a cell M is tested against a cell R, for K such candidates at once.
"""

from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.batching import any_in_batch, gather
from evogym_physics.engine.candidates import (
    STATIC,
    Candidates,
    Contacts,
    search,
)
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP, CollisionData, StaticColliderData

# All three as in EvoGym.
LEAST_CROSSING = 1e-4  # segments with a smaller cross product are parallel
SHORTEST_SIDE = 1e-6
DISTANCE_TO_SHORT_SIDE = 1000.0

NO_SIDE = -1


class Vector(NamedTuple):
    """x and y apart, (K,) each: XLA vectorises these, and not an axis of length 2."""

    x: Array
    y: Array

    def minus(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y)

    def cross(self, other: "Vector") -> Array:
        return self.x * other.y - self.y * other.x

    def dot(self, other: "Vector") -> Array:
        return self.x * other.x + self.y * other.y


def _lies_in(to_corners: list[Vector], sides: list[Vector]) -> Array:
    """Whether p is in R's box, and in one of the triangles that a diagonal cuts R into."""
    in_box = jnp.array(True)
    for offsets in zip(*to_corners, strict=True):
        in_box &= (reduce(jnp.minimum, offsets) <= 0) & (reduce(jnp.maximum, offsets) >= 0)
    diagonal = to_corners[1].cross(to_corners[3])
    turns = [diagonal * to_corners[k].cross(sides[k]) for k in range(4)]
    in_upper = (turns[RIGHT] <= 0) & (turns[TOP] <= 0)
    in_lower = (turns[BOTTOM] >= 0) & (turns[LEFT] >= 0)
    return in_box & (in_upper | in_lower)


def _crosses(segment: Vector, to_start: Vector, side: Vector, shares_an_end: Array) -> Array:
    """Whether the segment from p crosses the side."""
    turn = segment.cross(side)
    sign = jnp.where(turn < 0, -1, 1)
    along = sign * to_start.cross(side), sign * to_start.cross(segment)
    meets = (jnp.minimum(*along) >= 0) & (jnp.maximum(*along) <= abs(turn))
    # Segments with an end in common meet exactly, whatever rounding says.
    return (meets | shares_an_end) & (abs(turn) >= LEAST_CROSSING)


def _distance_and_tangent(to_start: Vector, side: Vector) -> tuple[Array, Vector]:
    is_short = side.dot(side) < SHORTEST_SIDE**2
    length = jnp.sqrt(jnp.where(is_short, 1, side.dot(side)))
    distance = jnp.where(is_short, DISTANCE_TO_SHORT_SIDE, abs(to_start.cross(side)) / length)
    return distance, Vector(side.x / length, side.y / length)


def _find_sides(contacts: Contacts, at: list[Vector]) -> tuple[Array, Array, Array]:
    """The side through which each p is pushed out, or NO_SIDE; its depth; whether it is in R."""
    p, *neighbours = at[:3]
    to_corners = [corner.minus(p) for corner in at[3:]]
    sides = [to_corners[(k + 1) % 4].minus(to_corners[k]) for k in range(4)]
    chosen, nearest, depth = jnp.int32(NO_SIDE), jnp.array(jnp.inf), jnp.array(jnp.inf)
    for k in (TOP, RIGHT, BOTTOM, LEFT):  # ties go to the earlier
        ends = contacts.points[3 + k], contacts.points[3 + (k + 1) % 4]
        is_crossed = jnp.array(False)
        for neighbour, index in zip(neighbours, contacts.points[1:3], strict=True):
            shares_an_end = (index != STATIC) & ((index == ends[0]) | (index == ends[1]))
            is_crossed |= _crosses(neighbour.minus(p), to_corners[k], sides[k], shares_an_end)
        distance, _ = _distance_and_tangent(to_corners[k], sides[k])
        distance = jnp.where(contacts.surface_sides[k], distance, jnp.inf)
        is_nearer = is_crossed & (distance < nearest)
        chosen, nearest = jnp.where(is_nearer, k, chosen), jnp.where(is_nearer, distance, nearest)
        depth = jnp.minimum(depth, distance)
    is_inside = _lies_in(to_corners, sides) & (contacts.times > 0)
    return jnp.where(is_inside, chosen, NO_SIDE), jnp.where(is_inside, depth, 0), is_inside


def _at_points(values: Array, points: Array, if_static: Array) -> list[Vector]:
    """Rows of (P, 2) `values` for each row of `points`; `if_static` is (2, rows, K) or (2,)."""
    x, y = (
        jnp.where(points == STATIC, static, gather(axis, jnp.maximum(points, 0)))
        for axis, static in zip(values.T, if_static, strict=True)
    )
    return [Vector(*row) for row in zip(x, y, strict=True)]


def _on_side(rows: Any, side: Array) -> list[Any]:
    """p, A and B, out of the seven rows of each contact."""

    def pick(first: Array, *others: Array) -> Array:
        for k, other in enumerate(others, 1):
            first = jnp.where(side == k, other, first)
        return first

    corners = list(rows[3:])
    return [rows[0], jax.tree.map(pick, *corners), jax.tree.map(pick, *corners[1:], corners[0])]


class Touches(NamedTuple):
    """The K candidates, once each has found its side. Those that found none have no points."""

    points: Array  # (3, K) int: p and the side's ends A and B, or STATIC
    velocities: list[Vector]  # of those three
    tangent: Vector
    push: Array  # N
    friction: Array  # on p, along the tangent
    is_slanted: Array

    @property
    def normal(self) -> Vector:
        return Vector(self.tangent.y, -self.tangent.x)


def _touches(
    contacts: Contacts,
    at: list[Vector],
    side: Array,
    velocities_true: Array,
    constants: PhysicsConstants,
) -> Touches:
    points = jnp.where(side == NO_SIDE, STATIC, jnp.stack(_on_side(contacts.points, side)))
    velocities = _at_points(velocities_true, points, jnp.zeros(2, velocities_true.dtype))
    p, a, b = _on_side(at, side)
    depth, tangent = _distance_and_tangent(a.minus(p), b.minus(a))
    push = constants.collision_const_obj * (constants.collision_base_dist + depth)
    grip = constants.dynamic_friction_const * push
    slip = jnp.tanh(tangent.dot(velocities[0]) / jnp.where(grip == 0, 1, grip))
    is_slanted = jnp.array(False)
    if contacts.slanted_sides is not None:
        is_slanted = jnp.any(contacts.slanted_sides & (side == np.arange(4)[:, None]), axis=0)
    friction = jnp.where(is_slanted, 0, -constants.friction_const * grip * slip)
    return Touches(points, velocities, tangent, push, friction, is_slanted)


def find_touches(
    contacts: Contacts, positions: Array, velocities_true: Array, constants: PhysicsConstants
) -> Touches:
    at = _at_points(positions, contacts.points, contacts.static_positions)
    side, _, _ = _find_sides(contacts, jax.lax.stop_gradient(at))
    return _touches(contacts, at, side, velocities_true, constants)


def add_at_points(totals: Array, points: Array, values: Array) -> Array:
    """Adds each value to its point's total, unless the point is STATIC."""
    return totals.at[points].add(values, mode="drop", wrap_negative_indices=False)


def _pushes(touches: Touches, constants: PhysicsConstants) -> Array:
    """(3, K, 2): p is pushed along the normal, and A and B are pushed back by half as much."""
    real = touches.push.dtype
    shares, signs = np.array([[[1], [-0.5], [-0.5]], [[-1], [1], [1]]], real)
    speeds = jnp.stack([touches.normal.dot(velocity) for velocity in touches.velocities])
    along_normal = touches.push + signs * constants.collision_vel_damping * speeds
    axes = zip(touches.normal, touches.tangent, strict=True)
    return jnp.stack([shares * (along_normal * n + touches.friction * t) for n, t in axes], axis=-1)


@jax.named_scope("contact")
def contact_forces(
    contacts: Contacts, positions: Array, velocities_true: Array, constants: PhysicsConstants
) -> tuple[Array, Array, Array]:
    """The (P, 2) forces, the robot's sink depth, and the (P,) points that meet another object."""
    at = _at_points(positions, contacts.points, contacts.static_positions)
    side, depth, is_inside = _find_sides(contacts, jax.lax.stop_gradient(at))
    no_forces, nobody = jnp.zeros_like(positions), jnp.zeros(len(positions), bool)

    def sum_pushes(side: Array, is_inside: Array) -> tuple[Array, Array]:
        touches = _touches(contacts, at, side, velocities_true, constants)
        pushes = contacts.times[:, None] * _pushes(touches, constants)
        met = touches.points.at[0].set(jnp.where(is_inside, contacts.points[0], STATIC))
        touching = nobody.at[met].max(contacts.times == 1, mode="drop", wrap_negative_indices=False)
        return add_at_points(no_forces, touches.points, pushes), touching

    # The branch also stops XLA from repeating the search for sides in every use of its result.
    is_touching = any_in_batch(jnp.any(is_inside))
    forces, touching = jax.lax.cond(
        is_touching, sum_pushes, lambda *_: (no_forces, nobody), side, is_inside
    )
    return forces, jnp.max(depth, where=contacts.can_sink, initial=0), touching


def _forces_or_nan(
    candidates: Candidates, positions: Array, velocities_true: Array, constants: PhysicsConstants
) -> Array:
    forces, _, _ = contact_forces(candidates.contacts, positions, velocities_true, constants)
    return jnp.where(candidates.overflow, jnp.nan, forces)


def resolve_collisions(
    positions: Array,
    velocities_true: Array,
    collision_data: CollisionData,
    constants: PhysicsConstants,
) -> Array:
    """(P, 2) forces between moving cells; NaN if there are more contacts than room for them."""
    candidates = search(positions, collision_data, None)
    return _forces_or_nan(candidates, positions, velocities_true, constants)


def resolve_static_collisions(
    positions: Array,
    velocities_true: Array,
    collision_data: CollisionData,
    static_collider_data: StaticColliderData,
    constants: PhysicsConstants,
) -> Array:
    """The same between moving cells and static ones, whose corners push back too."""
    candidates = search(positions, collision_data, static_collider_data, among_moving=False)
    return _forces_or_nan(candidates, positions, velocities_true, constants)
