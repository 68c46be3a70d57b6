"""Stage 1: contact forces, and how deep the robot has sunk.

A corner p of a cell M is tested against a cell R, for K such candidates at once. Few are hits, with
p inside R. Only those go on to the costly part, a block at a time.
"""

from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.batching import gather, repeat
from evogym_physics.engine.boxes import Boxes, box_around, gap_between
from evogym_physics.engine.candidates import STATIC, Candidates, Contacts, search
from evogym_physics.engine.compaction import count_true, nth_true, pack
from evogym_physics.engine.fusion import stored
from evogym_physics.engine.vectors import (
    Vectors,
    cross,
    dot,
    from_pairs,
    scaled,
    to_pairs,
    vectors,
)
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP, CollisionData, StaticColliderData

# All three as in EvoGym.
LEAST_CROSSING = 1e-4  # segments with a smaller cross product are parallel
SHORTEST_SIDE = 1e-6
DISTANCE_TO_SHORT_SIDE = 1000.0

NO_SIDE = -1

# A walker seldom has more at once, once it has left its spawn.
HITS_IN_A_BLOCK = 8

_ROWS = np.arange(3)[:, None]  # of a touch: p, A and B


class ContactEffects(NamedTuple):
    forces: Vectors  # (P,)
    touching: Array  # (P,) bool, the points that meet another object
    sink_depth: Array  # (), of the robot's deepest corner in another object


class Touches(NamedTuple):
    """Candidates, once each has looked for its side. What a candidate lacks is STATIC."""

    points: Array  # (3, K) int: p and the side's ends A and B, or STATIC
    has_side: Array
    velocities: Vectors  # (3, K), of those three
    tangent: Vectors
    push: Array  # N
    friction: Array  # on p, along the tangent
    is_slanted: Array
    depth: Array  # from p to R's nearest surface side, crossed or not

    @property
    def normal(self) -> Vectors:
        return vectors(self.tangent.imag, -self.tangent.real)


def _at_points(values: Vectors, points: Array, if_static: Vectors | float) -> Vectors:
    return jnp.where(points == STATIC, if_static, gather(values, jnp.maximum(points, 0)))


def _are_hits(contacts: Contacts, positions: Vectors) -> Array:
    """Whether p is in R's box, and in one of the triangles that a diagonal cuts R into."""
    positions = jax.lax.stop_gradient(positions)
    p, *corners = (
        _at_points(positions, contacts.points[row], contacts.static_positions[row])
        for row in (0, 3, 4, 5, 6)
    )
    in_box = gap_between(Boxes(p, p), box_around(corners)) <= 0
    to_corners = [corner - p for corner in corners]
    sides = [to_corners[(k + 1) % 4] - to_corners[k] for k in range(4)]
    diagonal = cross(to_corners[1], to_corners[3])
    turns = [diagonal * cross(to_corners[k], sides[k]) for k in range(4)]
    in_upper = (turns[RIGHT] <= 0) & (turns[TOP] <= 0)
    in_lower = (turns[BOTTOM] >= 0) & (turns[LEFT] >= 0)
    return in_box & (in_upper | in_lower) & (contacts.times > 0)


def _crosses(segment: Vectors, to_start: Vectors, side: Vectors, shares_an_end: Array) -> Array:
    """Whether the segment from p crosses the side."""
    turn = cross(segment, side)
    sign = jnp.where(turn < 0, -1, 1)
    along = sign * cross(to_start, side), sign * cross(to_start, segment)
    meets = (jnp.minimum(*along) >= 0) & (jnp.maximum(*along) <= abs(turn))
    # Segments with an end in common meet exactly, whatever rounding says.
    return (meets | shares_an_end) & (abs(turn) >= LEAST_CROSSING)


def _length_of_side(side: Vectors) -> tuple[Array, Array]:
    """Its length, and whether it is too short to have a direction. Then the length is 1."""
    is_short = dot(side, side) < SHORTEST_SIDE**2
    return jnp.sqrt(jnp.where(is_short, 1, dot(side, side))), is_short


def _distances_to_sides(contacts: Contacts, at: Vectors) -> Array:
    """(4, K): from p to the line of each of R's sides; infinite unless it is a surface side."""
    to_starts, to_ends = at[3:] - at[0], jnp.roll(at[3:], -1, axis=0) - at[0]
    sides = to_ends - to_starts
    length, is_short = _length_of_side(sides)
    distances = jnp.where(is_short, DISTANCE_TO_SHORT_SIDE, abs(cross(to_starts, sides)) / length)
    return jnp.where(contacts.surface_sides, distances, jnp.inf)


def _nearest_crossed_side(contacts: Contacts, at: Vectors, distances: Array) -> Array:
    """The side through which each p is pushed out, or NO_SIDE."""
    p, points = at[0], contacts.points
    chosen, nearest = jnp.int32(NO_SIDE), jnp.array(jnp.inf)
    for k in (TOP, RIGHT, BOTTOM, LEFT):  # ties go to the earlier
        start, end = 3 + k, 3 + (k + 1) % 4
        to_start, is_crossed = at[start] - p, jnp.array(False)
        for neighbour in (1, 2):
            index = points[neighbour]
            shares_an_end = (index != STATIC) & ((index == points[start]) | (index == points[end]))
            side = (at[end] - p) - to_start
            is_crossed |= _crosses(at[neighbour] - p, to_start, side, shares_an_end)
        is_nearer = is_crossed & (distances[k] < nearest)
        chosen = jnp.where(is_nearer, k, chosen)
        nearest = jnp.where(is_nearer, distances[k], nearest)
    return chosen


def _of_side(rows: Array, side: Array) -> Array:
    """Each contact's entry of (4, K) rows."""
    return reduce(lambda other, k: jnp.where(side == k, rows[k], other), (1, 2, 3), rows[0])


def _ends_of_side(rows: Array, side: Array) -> tuple[Array, Array]:
    """A's and B's entries of each contact's seven rows."""
    return _of_side(rows[3:], side), _of_side(rows[3:], (side + 1) & 3)


def _touches(
    contacts: Contacts,
    is_hit: Array,
    positions: Vectors,
    velocities_true: Vectors,
    constants: PhysicsConstants,
) -> Touches:
    at = stored(_at_points(positions, contacts.points, contacts.static_positions))
    distances = stored(_distances_to_sides(contacts, at))
    side = _nearest_crossed_side(contacts, *jax.lax.stop_gradient((at, distances)))
    side = stored(jnp.where(is_hit, side, NO_SIDE))
    has_side = side != NO_SIDE

    start, end = _ends_of_side(contacts.points, side)
    ends = jnp.where(has_side, jnp.where(_ROWS == 1, start, end), STATIC)
    points = stored(jnp.where(_ROWS == 0, jnp.where(is_hit, contacts.points[0], STATIC), ends))
    velocities = _at_points(velocities_true, points, 0.0)

    a, b = _ends_of_side(at, side)
    length, _ = _length_of_side(b - a)
    tangent = stored(vectors((b - a).real / length, (b - a).imag / length))
    distance = jnp.where(has_side, _of_side(distances, side), 0)
    push = constants.collision_const_obj * (constants.collision_base_dist + distance)
    grip = constants.dynamic_friction_const * push
    # Gathered anew: a gather with two uses would be a kernel of its own.
    speed = dot(tangent, _at_points(velocities_true, points[0], 0.0))
    slip = jnp.tanh(speed / jnp.where(grip == 0, 1, grip))
    is_slanted = jnp.array(False)
    if contacts.slanted_sides is not None:
        is_slanted = _of_side(contacts.slanted_sides, side)
    friction = jnp.where(is_slanted, 0, -constants.friction_const * grip * slip)
    depth = jax.lax.stop_gradient(jnp.where(is_hit, reduce(jnp.minimum, distances), 0))
    return Touches(points, has_side, velocities, tangent, push, friction, is_slanted, depth)


def find_touches(
    contacts: Contacts, positions: Vectors, velocities_true: Vectors, constants: PhysicsConstants
) -> Touches:
    """For all the candidates at once."""
    is_hit = stored(_are_hits(contacts, positions))
    return _touches(contacts, is_hit, positions, velocities_true, constants)


def add_at_points(totals: Array, points: Array, values: Array) -> Array:
    """Adds each value to its point's total, unless the point is STATIC."""
    if jax.default_backend() == "cpu":
        return totals.at[points].add(values, mode="drop", wrap_negative_indices=False)
    # Elsewhere a scatter adds in no fixed order, so each point gathers its own.
    values = values.reshape(points.size, 1, *totals.shape[1:])
    is_own = points.reshape(-1, 1) == np.arange(len(totals), dtype=np.int32)
    is_own = jnp.expand_dims(is_own, range(2, values.ndim))
    return totals + jnp.where(is_own, values, 0).sum(axis=0)


def _pushes(touches: Touches, constants: PhysicsConstants) -> Vectors:
    """(3, K): p is pushed along the normal, and A and B are pushed back by half as much."""
    is_p = _ROWS == 0
    damping = constants.collision_vel_damping * dot(touches.normal, touches.velocities)
    along_normal = touches.push + jnp.where(is_p, -damping, damping)
    push = scaled(touches.normal, along_normal) + scaled(touches.tangent, touches.friction)
    return jnp.where(touches.has_side, jnp.where(is_p, push, scaled(push, -0.5)), 0)


def _resolve_block(block: Array, so_far: ContactEffects, fixed: tuple) -> ContactEffects:
    """Blocks go by a world's own hits, so its forces sum the same in any batch."""
    candidates, are_hits, hit_count, positions, velocities_true, constants = fixed
    ranks = block * HITS_IN_A_BLOCK + jnp.arange(HITS_IN_A_BLOCK, dtype=jnp.int32)
    is_hit, slots = ranks < hit_count, nth_true(are_hits, ranks)

    def in_slots(table: Array) -> Array:
        starts = np.arange(table.size, dtype=np.int32).reshape(table.shape)[..., :1]
        return gather(table, starts + slots)

    hits = jax.tree.map(in_slots, candidates)
    touches = _touches(hits, is_hit, positions, velocities_true, constants)
    pushes = scaled(_pushes(touches, constants), hits.times)
    is_other_object = jnp.broadcast_to(hits.times == 1, touches.points.shape)
    touching_at_points = so_far.touching.at[touches.points]
    return ContactEffects(
        add_at_points(so_far.forces, touches.points, pushes),
        touching_at_points.max(is_other_object, mode="drop", wrap_negative_indices=False),
        jnp.maximum(so_far.sink_depth, jnp.max(touches.depth, where=hits.can_sink, initial=0)),
    )


@jax.named_scope("contact")
def add_contacts(
    so_far: ContactEffects,
    contacts: Contacts,
    positions: Vectors,
    velocities_true: Vectors,
    constants: PhysicsConstants,
) -> ContactEffects:
    are_hits = pack(stored(_are_hits(contacts, positions)))
    count = count_true(are_hits)
    most, blocks = (
        (n + HITS_IN_A_BLOCK - 1) // HITS_IN_A_BLOCK for n in (len(contacts.times), count)
    )
    fixed = contacts, are_hits, count, positions, velocities_true, constants
    return repeat(_resolve_block, most, blocks, so_far, fixed)


def _forces_or_nan(
    candidates: Candidates, positions: Array, velocities_true: Array, constants: PhysicsConstants
) -> Array:
    x, u = from_pairs(positions), from_pairs(velocities_true)
    none = ContactEffects(jnp.zeros_like(x), jnp.zeros(len(x), bool), jnp.zeros((), x.real.dtype))
    forces = add_contacts(none, candidates.contacts, x, u, constants).forces
    return jnp.where(candidates.overflow, jnp.nan, to_pairs(forces))


def resolve_collisions(
    positions: Array,
    velocities_true: Array,
    collision_data: CollisionData,
    constants: PhysicsConstants,
) -> Array:
    """(P, 2) forces between moving cells; NaN if there are more contacts than room for them."""
    candidates = search(from_pairs(positions), collision_data, None)
    return _forces_or_nan(candidates, positions, velocities_true, constants)


def resolve_static_collisions(
    positions: Array,
    velocities_true: Array,
    collision_data: CollisionData,
    static_collider_data: StaticColliderData,
    constants: PhysicsConstants,
) -> Array:
    """(P, 2) forces between moving cells and static ones, whose corners push back too."""
    candidates = search(
        from_pairs(positions), collision_data, static_collider_data, among_moving=False
    )
    return _forces_or_nan(candidates, positions, velocities_true, constants)
