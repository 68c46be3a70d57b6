"""Stage 1: contact forces, and the two things measured on the same positions.

A corner p of a cell M is tested against a cell R. Arrays hold K such candidates on their last
axis, or on the one before (x, y); a leading axis of 4 runs over R's corners or sides.
"""

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.candidates import (
    STATIC,
    Candidates,
    Contacts,
    box_gaps,
    may_fold,
    search,
)
from evogym_physics.engine.springs import lengths_of
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP, CollisionData, StaticColliderData

# All three as in EvoGym.
LEAST_CROSSING = 1e-4  # segments with a smaller cross product are parallel
SHORTEST_SIDE = 1e-6
DISTANCE_TO_SHORT_SIDE = 1000.0


def _cross(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _dot(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]


def _lies_in(to_corners: Array, areas: Array) -> Array:
    """Whether p is in R's box, and in one of the triangles that a diagonal cuts R into."""
    in_box = box_gaps(to_corners.min(axis=0), to_corners.max(axis=0), *jnp.zeros((2, 2))) <= 0
    turns = areas * _cross(to_corners[1], to_corners[3])
    in_upper = (turns[RIGHT] <= 0) & (turns[TOP] <= 0)
    in_lower = (turns[BOTTOM] >= 0) & (turns[LEFT] >= 0)
    return in_box & (in_upper | in_lower)


def _crosses(segment: Array, to_corners: Array, sides: Array, ends_at_corner: Array) -> Array:
    """(4, K): which of R's sides the segment from p crosses."""
    turn = _cross(segment, sides)
    along_segment = jnp.sign(turn) * _cross(to_corners, sides)
    along_side = jnp.sign(turn) * _cross(to_corners, segment)
    meets = (jnp.minimum(along_segment, along_side) >= 0) & (
        jnp.maximum(along_segment, along_side) <= abs(turn)
    )
    # A side that ends where the segment does meets it exactly, whatever rounding says.
    meets |= ends_at_corner | jnp.roll(ends_at_corner, -1, axis=0)
    return meets & (abs(turn) >= LEAST_CROSSING)


def _nearest(distances: Array, allowed: Array, *values: Array) -> list[Array]:
    """The least allowed distance (infinite if none is), and each of `values` on that side."""
    distances = jnp.where(allowed, distances, jnp.inf)
    best = [array[TOP] for array in (distances, *values)]
    for side in (RIGHT, BOTTOM, LEFT):  # ties go to the earlier
        is_nearer = distances[side] < best[0]
        best = [
            jnp.where(is_nearer, array[side], so_far)
            for array, so_far in zip((distances, *values), best, strict=True)
        ]
    return best


def _pushes(depth: Array, tangent: Array, velocities: Array, constants: PhysicsConstants) -> Array:
    """(3, K, 2): the forces on p and on the two ends of the side, given their velocities."""
    normal = jnp.stack([tangent[:, 1], -tangent[:, 0]], axis=1)
    push = constants.collision_const_obj * (constants.collision_base_dist + depth)
    grip = constants.dynamic_friction_const * push
    slip = jnp.tanh(_dot(tangent, velocities[0]) / jnp.where(grip == 0, 1, grip))
    friction = (-constants.friction_const * grip * slip)[:, None] * tangent
    damping = constants.collision_vel_damping * _dot(normal, velocities)
    on_corner = (push - damping[:1])[..., None] * normal + friction
    on_ends = -((push + damping[1:])[..., None] * normal + friction) / 2
    return jnp.concatenate([on_corner, on_ends])


@jax.named_scope("contact")
def contact_forces(
    contacts: Contacts, positions: Array, velocities_true: Array, constants: PhysicsConstants
) -> tuple[Array, Array]:
    """The (P, 2) forces, and how deep the robot's deepest corner lies in another object."""
    points = contacts.points
    at = jnp.where((points == STATIC)[..., None], contacts.static_positions, positions[points])
    segments, to_corners = at[1:3] - at[0], at[3:] - at[0]
    sides = jnp.roll(to_corners, -1, axis=0) - to_corners
    areas = _cross(to_corners, sides)
    is_short = _dot(sides, sides) < SHORTEST_SIDE**2
    lengths = lengths_of(sides, ~is_short)
    distances = jnp.where(is_short, DISTANCE_TO_SHORT_SIDE, abs(areas) / lengths)
    is_inside = _lies_in(to_corners, areas)

    corners = points[3:]
    first, second = (
        _crosses(segment, to_corners, sides, (corners == end) & (end != STATIC))
        for segment, end in zip(segments, points[1:3], strict=True)
    )
    depth, a, b, *tangent = _nearest(
        distances,
        contacts.surface_sides & (first | second),
        corners,
        jnp.roll(corners, -1, axis=0),
        sides[..., 0] / lengths,
        sides[..., 1] / lengths,
    )
    is_pushed = is_inside & (depth < jnp.inf) & (contacts.times > 0)
    touched = jnp.stack([points[0], a, b])
    is_moved = (is_pushed & (touched != STATIC))[..., None]
    pushes = _pushes(
        jnp.where(is_pushed, depth, 0),
        jnp.stack(tangent, axis=1),
        jnp.where(is_moved, velocities_true[touched], 0),
        constants,
    )
    pushes = jnp.where(is_moved, contacts.times[:, None] * pushes, 0)

    (sunk,) = _nearest(distances, contacts.surface_sides)
    sink_depth = jnp.max(sunk, where=is_inside & contacts.can_sink, initial=0)
    return jnp.zeros_like(positions).at[touched].add(pushes), sink_depth


def _folds_outnumber_cells(
    first: Array, second: Array, mask: Array, positions: Array, cells: CollisionData
) -> Array:
    corners = positions[cells.boxel_corners.T]
    low, high = corners.min(axis=0), corners.max(axis=0)
    touch = box_gaps(low[first], high[first], low[second], high[second]) <= 0
    return 2 * jnp.sum(mask & touch) > cells.n_robot_surface_boxels


@jax.named_scope("instability")
def is_unstable(candidates: Candidates, positions: Array, cells: CollisionData) -> Array:
    """`is_self_colliding`, from the candidates alone."""
    first, second = candidates.folds
    return _folds_outnumber_cells(first, second, candidates.fold_mask, positions, cells)


def is_self_colliding(positions: Array, collision_data: CollisionData) -> Array:
    """EvoGym's test of instability: the robot has folded onto itself.

    True if the ordered pairs of its surface cells that are more than a row or a column apart, and
    whose boxes touch, outnumber those cells.
    """
    cells = jnp.arange(len(collision_data.boxel_mask))
    mask = may_fold(collision_data)
    return _folds_outnumber_cells(cells[:, None], cells, mask, positions, collision_data)


def _forces_or_nan(
    candidates: Candidates, positions: Array, velocities_true: Array, constants: PhysicsConstants
) -> Array:
    forces, _ = contact_forces(candidates.contacts, positions, velocities_true, constants)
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
