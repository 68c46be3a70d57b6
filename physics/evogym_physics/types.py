"""The arrays that describe a world and its state.

Sizes: P moving points, S springs, B moving cells, A actuator slots, C cells of the robot's grid,
V voxels, M static cells. Corners run bottom left, bottom right, top right, top left; side k joins
corners k and k + 1, so sides run bottom, right, top, left. Masks are False on padding.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int

from evogym_physics.constants import PhysicsConstants

AnyArray = Any  # JAX or NumPy

BOTTOM, RIGHT, TOP, LEFT = range(4)


class SimState(NamedTuple):
    """Every moving point and spring. Static terrain is not in it."""

    positions: Float[Array, "P 2"]
    velocities: Float[Array, "P 2"]  # the integrator's, which miss the limits' corrections
    positions_last: Float[Array, "P 2"]  # at the end of the last substep
    velocities_true: Float[Array, "P 2"]  # the last substep's displacement over dt
    masses: Float[Array, "P 2"]
    external_forces: Float[Array, "P 2"]  # contact forces within a substep, zero between substeps
    fixed: Bool[Array, "P 2"]  # pinned
    point_mask: Bool[Array, " P"]
    spring_rest_length: Float[Array, " S"]
    spring_rest_length_goal: Float[Array, " S"]
    spring_init_rest_length: Float[Array, " S"]
    spring_const: Float[Array, " S"]
    spring_mask: Bool[Array, " S"]
    rigid_spring_mask: Bool[Array, " S"]  # the sides of RIGID cells
    tangential_deformation: Float[Array, "P 2"]  # this and the next three are a FrictionMemory
    friction_anchor: Float[Array, "P 2"]
    friction_anchor_active: Bool[Array, " P"]
    friction_anchor_no_contact_count: Int[Array, " P"]


class SpringTopology(NamedTuple):
    """Which springs join which points."""

    a_idx: Int[Array, " S"]
    b_idx: Int[Array, " S"]
    point_springs: Int[Array, "P degree"]  # s for end a, S + s for end b, 2S none
    rigid_schedule: Int[Array, "levels width"]  # -1 if idle; a level's springs share no point


class ActuatorInfo(NamedTuple):
    """The springs that each action drives."""

    cell_spring_indices: Int[Array, "A 2"]  # a slot that names one spring twice is idle
    spring_act_count: Float[Array, " S"]  # how many actuators name each spring
    actuated_spring_mask: Bool[Array, " S"]
    spring_actuators: Int[Array, "S 2"]  # the slots that name each spring, -1 for none


class PerAxisActuatorInfo(NamedTuple):
    """An ActuatorInfo with an action for each axis of a cell, which CONTRACTILE cells need."""

    h_spring_pairs: Int[Array, "C 2"]  # a pair that names one spring twice is idle
    v_spring_pairs: Int[Array, "C 2"]
    h_compact_cell_indices: Int[Array, " C"]  # the driven cells first
    v_compact_cell_indices: Int[Array, " C"]
    h_compact_spring_pairs: Int[Array, "C 2"]  # in the compact order
    v_compact_spring_pairs: Int[Array, "C 2"]
    h_compact_count: Int[Array, ""]
    v_compact_count: Int[Array, ""]
    actuated_spring_mask: Bool[Array, " S"]
    spring_act_count: Float[Array, " S"]


class DeformationInfo(NamedTuple):
    """The sides of each of the robot's cells."""

    voxel_horiz_springs: Int[Array, "V 2"]  # -1 outside the robot
    voxel_vert_springs: Int[Array, "V 2"]
    n_robot_voxels: Int[Array, ""]


class CollisionData(NamedTuple):
    """The moving cells. Only those with a surface side take part in contact."""

    boxel_corners: Int[Array, "B 4"]
    boxel_mask: Bool[Array, " B"]
    boxel_is_robot: Bool[Array, " B"]
    surface_edge_mask: Bool[Array, "B 4"]  # sides with no linked cell across them
    boxel_object_id: Int[Array, " B"]
    boxel_world_vy: Int[Array, " B"]  # the row at the start, counted upward
    boxel_world_vx: Int[Array, " B"]

    @property
    def boxel_edge_a(self) -> Array:
        return self.boxel_corners

    @property
    def boxel_edge_b(self) -> Array:
        return jnp.roll(self.boxel_corners, -1, axis=-1)

    @property
    def is_surface(self) -> Array:
        return self.boxel_mask & self.surface_edge_mask.any(axis=-1)

    @property
    def n_robot_surface_boxels(self) -> Array:
        return jnp.sum(self.is_surface & self.boxel_is_robot, axis=-1)


class StaticColliderData(NamedTuple):
    """The cells that never move. A whole population shares one copy."""

    point_positions: Float[Array, "points 2"]
    cell_vertices: Int[Array, "M 4"]
    cell_types: Int[Array, " M"]
    surface_edge_mask: Bool[Array, "M 4"]
    cell_lookup: Int[Array, "columns rows"]  # the surface cell at each place, or -1
    slanted_edge_mask: Bool[Array, "M 4"] | None = None  # None if the terrain has no slopes

    @property
    def cell_vertex_count(self) -> Array:
        """3 for a triangular slope, one of whose sides has no length; else 4."""
        ends = self.point_positions[self.cell_edge_a], self.point_positions[self.cell_edge_b]
        return jnp.any(ends[0] != ends[1], axis=-1).sum(axis=-1)

    @property
    def cell_edge_a(self) -> Array:
        return self.cell_vertices

    @property
    def cell_edge_b(self) -> Array:
        return jnp.roll(self.cell_vertices, -1, axis=-1)

    @property
    def cell_aabb_min(self) -> Array:
        return self.point_positions[self.cell_vertices].min(axis=-2)

    @property
    def cell_aabb_max(self) -> Array:
        return self.point_positions[self.cell_vertices].max(axis=-2)


class FrictionMemory(NamedTuple):
    """What the stiction models remember of each point."""

    tangential_deformation: Float[Array, "*N P 2"]  # how far it has slid
    friction_anchor: Float[Array, "*N P 2"]  # where it is held
    friction_anchor_active: Bool[Array, "*N P"]
    friction_anchor_no_contact_count: Int[Array, "*N P"]  # substeps since it last touched


class Motion(NamedTuple):
    """The part of a SimState that a control step carries over to the next."""

    positions: Float[Array, "*N P 2"]
    velocities: Float[Array, "*N P 2"]
    velocities_true: Float[Array, "*N P 2"]
    friction: FrictionMemory | None = None  # only if the constants ask for it

    @staticmethod
    def of(state: SimState, constants: PhysicsConstants) -> "Motion":
        memory = FrictionMemory(*(getattr(state, name) for name in FrictionMemory._fields))
        kept = memory if constants.has_friction_memory else None
        return Motion(state.positions, state.velocities, state.velocities_true, kept)

    def applied_to(self, state: SimState) -> SimState:
        return state._replace(
            positions=self.positions,
            positions_last=self.positions,
            velocities=self.velocities,
            velocities_true=self.velocities_true,
            **({} if self.friction is None else self.friction._asdict()),
        )


class StepReport(NamedTuple):
    """What happened in a control step, besides the motion."""

    unstable: Bool[Array, ""]  # the robot folded onto itself
    non_finite: Bool[Array, ""]  # a position is NaN or absurdly far away
    overflow: Bool[Array, ""]  # the JAX backend had more contacts than room for them
    sink_depth: Float[Array, ""]  # how deep a corner of the robot got into another object
    touching: Bool[Array, " P"]  # the points that met another object or the floor
