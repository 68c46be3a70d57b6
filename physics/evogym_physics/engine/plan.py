"""Everything about a world that stays the same through an episode."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import PhysicsConstants, check_constants
from evogym_physics.types import CollisionData, SimState, SpringTopology, StaticColliderData


class KernelTables(NamedTuple):
    """The plan as the exact kernel reads it (tables.h): rows in use first, then padding."""

    constants: Array  # the fields of PhysicsConstants
    counts: Array  # (4,) int: points, springs, rigid sides and surface cells in use
    points: Array  # (P, 3) int: index in the state, pinned in x, pinned in y
    masses: Array  # (P, 2)
    springs: Array  # (S, 3) int: index in the state, end a, end b
    spring_values: Array  # (S, 2): stiffness, initial length
    rigid_sides: Array  # int: springs, in the order of the rigid limit
    cells: Array  # (B, 9) int: 4 corners, surface sides as bits, object, is robot, row, column
    terrain_points: Array  # (points, 2)
    terrain_cells: Array  # (M, 5) int: 4 corners, surface sides as bits
    terrain_lookup: Array  # (columns, rows) int


class SlotTables(NamedTuple):
    """The plan as the fast kernel reads it (slots.h): every row where the state has it."""

    constants: Array  # the fields of PhysicsConstants
    topology: Array  # () int, a hash: worlds in which it is equal share a group where they can
    points: Array  # (P,) int: 0 absent, 1 free, 2 pinned
    springs: Array  # (S, 2) int: end a, or -1 if absent, and end b
    spring_values: Array  # (S, 2): stiffness, initial length
    rigid_sides: Array  # int: springs in the order of the rigid limit, or -1
    cells: Array  # (B, 9) int, as in KernelTables
    terrain_points: Array  # (points, 2)
    terrain_cells: Array  # (M, 5) int: 4 corners; as bits, surface sides and the cells at corners
    terrain_lookup: Array  # (columns, rows) int


class RigidLevels(NamedTuple):
    """The rigid limit: E ends of sides in each level. A level has each point once at most."""

    ends: Array  # (levels, E) int, or -1 if idle
    far_ends: Array  # (levels, E) int
    lengths: Array  # (levels, E): the side's initial length, or 0
    is_free: Array  # (levels, 2, E) bool
    used: Array  # () int, how many levels


class Spokes(NamedTuple):
    """The springs as each point sees them: every spring twice, in D slots for each point."""

    springs: Array  # (D, P) int
    far_ends: Array  # (D, P) int; the point itself in an unused slot
    initial_lengths: Array  # (D, P); 0 in an unused slot

    @property
    def is_used(self) -> Array:
        return self.initial_lengths > 0


class Points(NamedTuple):
    masses: Array  # (2, P), for x and for y
    is_free: Array  # (2, P) bool: neither pinned nor padding


class JaxTables(NamedTuple):
    """The plan as the JAX backend reads it: by point, so that no stage has to scatter."""

    points: Points
    spokes: Spokes
    stiffness: Array  # (D, P), of the spokes
    rigid_levels: RigidLevels


class Plan(NamedTuple):
    state: SimState  # for its masses, masks and springs; its motion is not used
    topology: SpringTopology
    constants: PhysicsConstants
    cells: CollisionData | None  # None: no contact at all
    terrain: StaticColliderData | None
    prepared: KernelTables | SlotTables | JaxTables | None  # its type says what steps this plan


def unprepared_plan(
    state: SimState,
    topology: SpringTopology,
    constants: PhysicsConstants,
    cells: CollisionData | None,
    terrain: StaticColliderData | None,
) -> Plan:
    terrain = None if cells is None else terrain
    # NumPy tables cannot be indexed by traced indices.
    state, topology, cells, terrain = jax.tree.map(jnp.asarray, (state, topology, cells, terrain))
    real = state.positions.dtype
    constants = jax.tree.map(lambda value: jnp.asarray(value, real), check_constants(constants))
    return Plan(state, topology, constants, cells, terrain, None)
