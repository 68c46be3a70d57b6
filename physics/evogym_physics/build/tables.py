"""The simulator's tables, derived from a mesh. Pure JAX, with shapes set by the mesh's own."""

from collections.abc import Collection

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.build.mesh import CORNER_NUMBERING, AnyArray, Mesh
from evogym_physics.constants import (
    ACTUATOR_STIFFNESS,
    POINT_MASS,
    RIGID_STIFFNESS,
    SOFT_STIFFNESS,
    Scalar,
)
from evogym_physics.errors import InputError
from evogym_physics.types import (
    BOTTOM,
    LEFT,
    RIGHT,
    TOP,
    ActuatorInfo,
    CollisionData,
    DeformationInfo,
    PerAxisActuatorInfo,
    SimState,
    SpringTopology,
)
from evogym_physics.world.voxels import (
    ACTUATOR_TYPES,
    CONTRACTILE,
    EMPTY,
    FIXED,
    H_ACT,
    RIGID,
    SOFT,
    V_ACT,
)


def is_one_of(types: Array, codes: Collection[int]) -> Array:
    return jnp.isin(types, jnp.array(sorted(codes)))


def true_first(mask: Array) -> Array:
    """The indices of the True entries, in order, and then those of the rest."""
    return jnp.argsort(~mask, stable=True).astype(jnp.int32)


def _used_by(cells: Array, indices: Array, size: int) -> Array:
    """Which of `size` points or springs are among the indices of the chosen cells."""
    return jnp.zeros(size, bool).at[indices].max(cells[:, None])


def check_stiffness_scale(scale: AnyArray) -> AnyArray:
    if not isinstance(scale, jax.core.Tracer) and not 0 < scale < float("inf"):
        raise InputError(f"spring_stiffness_scale is {scale}. Give a positive number.")
    return scale


def _stiffness(mesh: Mesh, contractile_scale: Scalar) -> Array:
    types = mesh.cell_types
    is_actuator = is_one_of(types, ACTUATOR_TYPES)
    scale = jnp.where(types == CONTRACTILE, check_stiffness_scale(contractile_scale), 1.0)
    side = jnp.select(
        [types == SOFT, is_actuator], [SOFT_STIFFNESS, ACTUATOR_STIFFNESS * scale], RIGID_STIFFNESS
    )
    # A contractile cell that is scaled down to a soft one's sides gets its diagonals too.
    softest = SOFT_STIFFNESS / ACTUATOR_STIFFNESS
    ratio = jnp.interp(scale, jnp.array([softest, 1.0]), jnp.array([0.25, 0.5]))
    diagonal = side * jnp.where(types == SOFT, 0.25, ratio)

    # A side is rigid unless a soft or actuator cell sets it; the last in reading order wins.
    writer = jnp.where((types == SOFT) | is_actuator, jnp.arange(len(types)), -1)
    last_writer = (
        jnp.full(len(mesh.spring_ends), -1).at[mesh.cell_springs[:, :4]].max(writer[:, None])
    )
    stiffness = jnp.where(last_writer >= 0, side[last_writer], RIGID_STIFFNESS)
    diagonals = jnp.where((types != EMPTY)[:, None], mesh.cell_springs[:, 4:], len(stiffness))
    return stiffness.at[diagonals].set(diagonal[:, None], mode="drop")


def sim_state(mesh: Mesh, spring_stiffness_scale: Scalar = 1.0) -> SimState:
    """The mesh at rest."""
    points, springs = len(mesh.positions), len(mesh.spring_ends)
    present = mesh.cell_types != EMPTY
    point_mask = _used_by(present, mesh.cell_corners, points)
    spring_mask = _used_by(present, mesh.cell_springs, springs)
    pinned = _used_by(mesh.cell_types == FIXED, mesh.cell_corners, points) | ~point_mask
    positions = jnp.asarray(mesh.positions, float)
    lengths = jnp.asarray(mesh.spring_lengths, float)
    zeros = jnp.zeros_like(positions)
    return SimState(
        positions=positions,
        velocities=zeros,
        positions_last=positions,
        velocities_true=zeros,
        masses=jnp.full_like(positions, POINT_MASS),
        external_forces=zeros,
        fixed=jnp.stack([pinned, pinned], axis=1),
        point_mask=point_mask,
        spring_rest_length=lengths,
        spring_rest_length_goal=lengths,
        spring_init_rest_length=lengths,
        spring_const=jnp.where(spring_mask, _stiffness(mesh, spring_stiffness_scale), 0).astype(
            float
        ),
        spring_mask=spring_mask,
        rigid_spring_mask=_used_by(mesh.cell_types == RIGID, mesh.cell_springs[:, :4], springs),
        tangential_deformation=zeros,
        friction_anchor=zeros,
        friction_anchor_active=jnp.zeros(points, bool),
        friction_anchor_no_contact_count=jnp.zeros(points, jnp.int32),
    )


def topology(mesh: Mesh) -> SpringTopology:
    springs = len(mesh.spring_ends)
    spring, end = jnp.divmod(mesh.point_springs, 2)
    point_springs = jnp.where(mesh.point_springs < 0, 2 * springs, end * springs + spring)
    a_idx, b_idx = jnp.asarray(mesh.spring_ends, jnp.int32).T
    return SpringTopology(
        a_idx, b_idx, point_springs.astype(jnp.int32), jnp.asarray(mesh.rigid_schedule, jnp.int32)
    )


def collision_data(mesh: Mesh, is_robot: Array) -> CollisionData:
    present = jnp.asarray(mesh.cell_types != EMPTY)
    column, row = jnp.asarray(mesh.cell_places, jnp.int32).T
    return CollisionData(
        boxel_corners=jnp.asarray(mesh.cell_corners, jnp.int32),
        boxel_mask=present,
        boxel_is_robot=is_robot & present,
        surface_edge_mask=mesh.surface_sides & present[:, None],
        boxel_object_id=jnp.asarray(mesh.cell_objects, jnp.int32),
        boxel_world_vy=row,
        boxel_world_vx=column,
    )


def point_order(mesh: Mesh, cells: int, points: int) -> Array:
    """The first `points` points in EvoGym's order, padding last, for the first `cells` cells."""
    corners = jnp.asarray(mesh.cell_corners)[:cells, jnp.array(CORNER_NUMBERING)]
    turn = jnp.arange(corners.size).reshape(corners.shape)
    turn = jnp.where(mesh.cell_types[:cells, None] != EMPTY, turn, corners.size)
    first_turn = jnp.full(points, corners.size).at[corners].min(turn)
    return jnp.argsort(first_turn, stable=True).astype(jnp.int32)


def _axes(cell_springs: Array) -> tuple[Array, Array]:
    """Each cell's two horizontal springs, and its two vertical ones."""
    springs = jnp.asarray(cell_springs, jnp.int32)
    return springs[:, jnp.array([BOTTOM, TOP])], springs[:, jnp.array([LEFT, RIGHT])]


def actuators_of_pairs(pairs: Array, springs: int) -> ActuatorInfo:
    """One slot for each (bottom, top) or (left, right) pair of springs; idle if they are equal."""
    is_live = pairs[:, :1] != pairs[:, 1:]
    # A spring is the bottom or left side of one cell at most, and the top or right of one.
    slots = jnp.where(is_live, jnp.arange(len(pairs), dtype=jnp.int32)[:, None], -1)
    actuators = jnp.full((springs, 2), -1, jnp.int32).at[pairs, jnp.arange(2)].max(slots)
    count = jnp.sum(actuators >= 0, axis=1).astype(float)
    return ActuatorInfo(pairs, count, count > 0, actuators)


def two_axis_actuators(h_pairs: Array, v_pairs: Array, springs: int) -> ActuatorInfo:
    """Two slots for each cell, horizontal then vertical."""
    return actuators_of_pairs(jnp.stack([h_pairs, v_pairs], axis=1).reshape(-1, 2), springs)


def actuator_info(types: Array, cell_springs: Array, springs: int) -> ActuatorInfo:
    """One slot for each of the given cells; only H_ACT and V_ACT cells have a live one."""
    horizontal, vertical = _axes(cell_springs)
    is_horizontal, is_vertical = (types == H_ACT)[:, None], (types == V_ACT)[:, None]
    return actuators_of_pairs(is_horizontal * horizontal + is_vertical * vertical, springs)


def per_axis_info(types: Array, cell_springs: Array, springs: int) -> PerAxisActuatorInfo:
    fields: dict[str, Array] = {}
    for axis, code, sides in zip("hv", (H_ACT, V_ACT), _axes(cell_springs), strict=True):
        is_driven = is_one_of(types, (code, CONTRACTILE))
        pairs = jnp.where(is_driven[:, None], sides, 0)
        order = true_first(is_driven)
        fields |= {
            f"{axis}_spring_pairs": pairs,
            f"{axis}_compact_cell_indices": order,
            f"{axis}_compact_spring_pairs": pairs[order],
            f"{axis}_compact_count": is_driven.sum(dtype=jnp.int32),
        }
    both = two_axis_actuators(fields["h_spring_pairs"], fields["v_spring_pairs"], springs)
    return PerAxisActuatorInfo(
        **fields,
        actuated_spring_mask=both.actuated_spring_mask,
        spring_act_count=both.spring_act_count,
    )


def deformation_info(is_robot: Array, cell_springs: Array) -> DeformationInfo:
    horizontal, vertical = (jnp.where(is_robot[:, None], s, -1) for s in _axes(cell_springs))
    return DeformationInfo(horizontal, vertical, is_robot.sum(dtype=jnp.int32))
