"""From a SimState, or a task's View, to states. All of it works under jit, vmap and grad."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.build.instance import BuiltWorld
from evogym_physics.errors import InputError
from evogym_physics.states.kinematics import UNIT_SQUARE, RigidMotion, cross, fit_rigid_motion
from evogym_physics.states.touching import CONTACT_MARGIN, LARGEST_MARGIN, touching_cells
from evogym_physics.states.types import ObjectState, RobotState
from evogym_physics.tasks.view import ObjectView
from evogym_physics.types import (
    CollisionData,
    PerAxisActuatorInfo,
    SimState,
    SpringTopology,
    StaticColliderData,
)


class _Tables(NamedTuple):
    """The parts of a world that have one shape for all bodies on a grid, and so compile once."""

    body: Array
    cells: CollisionData
    terrain: StaticColliderData | None
    topology: SpringTopology
    axes: PerAxisActuatorInfo
    convergence: Array | float


class _Moment(NamedTuple):
    """The parts of a SimState that are measured."""

    positions: Array  # (..., P, 2)
    velocities: Array  # (..., P, 2), the true ones: the rate at which the positions change
    goal_lengths: Array  # (..., S)
    initial_lengths: Array  # (..., S)
    stiffness: Array  # (..., S)


def body_of(world: BuiltWorld) -> Array:
    if world.robot_body is None:
        raise InputError(
            "the world has no robot_body. Build it with instantiate_world, jax_place_robot or an"
            " environment's world_of."
        )
    return world.robot_body


def _moment(world: BuiltWorld, state: SimState) -> _Moment:
    if not isinstance(state, SimState):
        raise InputError(
            f"the state is a {type(state).__name__}. Give a SimState, such as a task state's"
            " sim_state."
        )
    worlds, points = body_of(world).shape[:-2], world.sim_state.positions.shape[-2:]
    shape = state.positions.shape
    if shape[-2:] != points or shape[:-2][: len(worlds)] != worlds:
        wanted = ", ".join(map(str, (*worlds, "...", *points)))
        raise InputError(
            f"the state's positions have shape {shape}, but this world's states have ({wanted})."
            " Give the world that the state came from."
        )
    return _Moment(
        state.positions,
        state.velocities_true,
        state.spring_rest_length_goal,
        state.spring_init_rest_length,
        state.spring_const,
    )


def _over_batch(
    measure: Callable[[Any, _Moment], Any], tables: Any, world_axes: int, moment: _Moment
) -> Any:
    """Maps over the state's leading axes. The tables share the first `world_axes` of them."""
    batch = moment.positions.shape[:-2]
    moment = _Moment(
        *(jnp.broadcast_to(field, batch + field.shape[-2:]) for field in moment[:2]),
        *(jnp.broadcast_to(field, batch + field.shape[-1:]) for field in moment[2:]),
    )
    for axis in reversed(range(len(batch))):
        measure = jax.vmap(measure, in_axes=(0 if axis < world_axes else None, 0))
    return measure(tables, moment)


def _voxel_motion(
    cells: CollisionData, grid: tuple[int, ...], positions: Array, velocities: Array
) -> tuple[RigidMotion, Array, Array]:
    """On the grid: each voxel's motion, the mask, and the (H, W, 4, 2) corners."""
    slots = grid[0] * grid[1]
    indices = cells.boxel_corners[:slots].reshape(*grid, 4)
    mask = cells.boxel_mask[:slots].reshape(grid)
    is_corner = jnp.broadcast_to(mask[..., None], indices.shape)
    corners = jnp.where(is_corner[..., None], positions[indices], 0)
    return fit_rigid_motion(UNIT_SQUARE, corners, velocities[indices], is_corner), mask, corners


def _actuators(tables: _Tables, moment: _Moment) -> tuple[Array, Array, Array, Array]:
    """Length ratio, rate, force and mask, each (H, W, 2)."""
    pairs = jnp.stack([tables.axes.h_spring_pairs, tables.axes.v_spring_pairs], axis=1)
    springs = pairs.reshape(*tables.body.shape, 2, 2)
    is_driven = springs[..., 0] != springs[..., 1]
    a, b = tables.topology.a_idx[springs], tables.topology.b_idx[springs]
    # An idle axis names a spring that may have no length, where the norm has no gradient.
    sides = jnp.where(is_driven[..., None, None], moment.positions[a] - moment.positions[b], 1)
    lengths = jnp.linalg.norm(sides, axis=-1)
    speeds = jnp.sum(sides * (moment.velocities[a] - moment.velocities[b]), axis=-1) / lengths
    initial = moment.initial_lengths[springs]

    # A spring rests only `convergence` of the way to its goal. Actuators that share one split it.
    stiffness = tables.convergence * moment.stiffness / jnp.maximum(tables.axes.spring_act_count, 1)
    pushes = stiffness[springs] * (moment.goal_lengths[springs] - lengths)
    ratio, rate, force = (
        jnp.where(is_driven, value, 0).astype(lengths.dtype)
        for value in ((lengths / initial).mean(-1), (speeds / initial).mean(-1), pushes.sum(-1))
    )
    return ratio, rate, force, is_driven


@jax.jit
def _robot_states(tables: _Tables, moments: _Moment, margin: Array) -> RobotState:
    def measure(tables: _Tables, moment: _Moment) -> RobotState:
        body, cells, positions = tables.body, tables.cells, moment.positions
        motion, mask, corners = _voxel_motion(cells, body.shape, positions, moment.velocities)
        diagonals = corners[..., 2:, :] - corners[..., :2, :]
        area = cross(diagonals[..., 0, :], diagonals[..., 1, :]) / 2
        contact = touching_cells(positions, cells, tables.terrain, body.size, margin)
        actuators = _actuators(tables, moment)
        return RobotState(*motion, mask, area, contact.reshape(body.shape), *actuators)

    worlds = tables.body.shape[:-2]
    tables = tables._replace(convergence=jnp.broadcast_to(tables.convergence, worlds))
    return _over_batch(measure, tables, len(worlds), moments)


def robot_state(
    world: BuiltWorld, sim_state: SimState, *, contact_margin: float = CONTACT_MARGIN
) -> RobotState:
    """The robot's voxels and actuators.

    Args:
        world: one world, or a batch of them from vmap.
        sim_state: with any leading axes, of which the first are the batch of worlds, if any.
        contact_margin: how near something a voxel counts as in contact, in world units.
    """
    if not 0 <= contact_margin <= LARGEST_MARGIN:
        raise InputError(
            f"contact_margin is {contact_margin}. Give 0 to {LARGEST_MARGIN}, which is half a cell."
        )
    tables = _Tables(
        body_of(world),
        world.collision_data,
        world.static_collider_data,
        world.topology,
        world.per_axis_info,
        world.constants.actuator_convergence,
    )
    return _robot_states(tables, _moment(world, sim_state), contact_margin)


@partial(jax.jit, static_argnames="slots")
def _object_states(cells: CollisionData, moments: _Moment, slots: int) -> ObjectState:
    def measure(cells: CollisionData, moment: _Moment) -> ObjectState:
        points = len(moment.positions)
        corners = jnp.where(cells.boxel_mask[:, None], cells.boxel_corners, points)
        # Ids count static objects too, so they have gaps. An object's cells lie together.
        ids = cells.boxel_object_id
        slot_of_cell = jnp.cumsum(jnp.diff(ids, prepend=ids[:1]) != 0, dtype=jnp.int32)
        owners = jnp.full(points, -1, jnp.int32).at[corners].set(slot_of_cell[:, None], mode="drop")
        places = jnp.stack([cells.boxel_world_vx, cells.boxel_world_vy], axis=-1)
        rest = jnp.zeros((points, 2), jnp.int32)
        rest = rest.at[corners].set(places[:, None] + UNIT_SQUARE, mode="drop")
        members = owners == jnp.arange(slots)[:, None]
        motion = fit_rigid_motion(rest, moment.positions, moment.velocities, members)
        return ObjectState(*motion, members.any(axis=1))

    return _over_batch(measure, cells, cells.boxel_mask.ndim - 1, moments)


def object_states(
    world: BuiltWorld, sim_state: SimState, *, slots: int | None = None
) -> ObjectState:
    """The robot as a whole, then the other moving objects in the order of their names.

    Args:
        world: one world, or a batch of them from vmap.
        sim_state: with any leading axes, of which the first are the batch of worlds, if any.
        slots: K, how many objects to give. By default as many as there are. Those of a traced
            world cannot be counted, so it gets a slot for each cell that might be one.
    """
    moment, ids = _moment(world, sim_state), world.collision_data.boxel_object_id
    if slots is None and isinstance(ids, jax.core.Tracer):
        slots = 1 + ids.shape[-1] - world.per_axis_info.h_spring_pairs.shape[-2]
    elif slots is None:
        slots = 1 + int(np.count_nonzero(np.diff(np.asarray(ids)), axis=-1).max())
    if slots < 1:
        raise InputError(f"slots is {slots}. Give 1 or more: the robot takes the first.")
    return _object_states(world.collision_data, moment, slots)


def object_in_view(seen: ObjectView) -> ObjectState:
    """`view.robot` or `view.item` as one object. A view has only the integrator's velocities."""
    motion = fit_rigid_motion(seen.initial_positions, seen.positions, seen.velocities, seen.mask)
    return ObjectState(*motion, seen.mask.any())


def voxels_in_view(world: BuiltWorld, robot: ObjectView) -> ObjectState:
    """`view.robot` as (H, W) voxels. `world` is any environment's `world_of()` for that body."""
    points = len(world.sim_state.positions) - len(world.dynamic_terrain_point_indices)
    if len(robot.positions) != points:
        raise InputError(
            f"the view has {len(robot.positions)} point slots, but the world's robot has {points}."
            " Give view.robot, and world_of() from an environment with the same body."
        )
    motion, mask, _ = _voxel_motion(
        world.collision_data, body_of(world).shape, robot.positions, robot.velocities
    )
    return ObjectState(*motion, mask)
