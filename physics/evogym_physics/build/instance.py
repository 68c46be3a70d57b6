"""Putting a robot into a compiled world. The robot's points, springs and cells come first."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.build import tables
from evogym_physics.build.dense import dense_mesh
from evogym_physics.build.grid import precompute_grid
from evogym_physics.build.linked import linked_mesh, spread_over_grid
from evogym_physics.build.mesh import Mesh, join_meshes
from evogym_physics.build.render_info import RenderInfo, render_info
from evogym_physics.build.rounding import for_jax
from evogym_physics.build.scenery import Scenery, check_room, scenery_of
from evogym_physics.build.template import ROBOT_ID, WorldTemplate
from evogym_physics.constants import PhysicsConstants, Scalar, default_physics_constants
from evogym_physics.errors import InputError
from evogym_physics.types import (
    ActuatorInfo,
    CollisionData,
    DeformationInfo,
    PerAxisActuatorInfo,
    SimState,
    SpringTopology,
    StaticColliderData,
)
from evogym_physics.world.bodies import check_body, get_full_connectivity
from evogym_physics.world.voxels import EMPTY, FIXED, H_ACT, V_ACT


class BuiltWorld(NamedTuple):
    """A world ready to step. From `jax_place_robot` the robot's tables keep their padding."""

    sim_state: SimState
    topology: SpringTopology
    constants: PhysicsConstants
    collision_data: CollisionData
    static_collider_data: StaticColliderData | None
    actuator_info: ActuatorInfo
    per_axis_info: PerAxisActuatorInfo
    deformation_info: DeformationInfo
    render_info: RenderInfo | None  # None from `jax_place_robot`, since it is made on the host
    grid_h: int
    grid_w: int
    robot_point_indices: Array  # (R,) int, in EvoGym's order, padding last
    robot_point_mask: Array  # (P,) bool
    dynamic_terrain_point_indices: Array  # int
    fixed_terrain_sample_positions: Array  # (static points, 2)
    robot_body: Array | None = None  # (H, W) voxel codes, top row first; None from `assemble`


def assemble(
    robot: Mesh,
    scenery: Scenery,
    spring_stiffness_scale: Scalar = 1.0,
    grid_shape: tuple[int, int] = (0, 0),
) -> BuiltWorld:
    """Pure JAX. The robot's mesh has a slot for each cell of its grid."""
    mesh = jax.tree.map(jnp.asarray, robot)
    if scenery.moving is not None:
        mesh = join_meshes([mesh, scenery.moving])
    terrain = jax.tree.map(jnp.asarray, scenery.terrain)
    cells, points, springs = len(robot.cell_types), len(robot.positions), len(mesh.spring_ends)
    types, cell_springs = mesh.cell_types[:cells], mesh.cell_springs[:cells]
    state = tables.sim_state(mesh, spring_stiffness_scale)
    all_points = jnp.arange(len(mesh.positions), dtype=jnp.int32)
    return BuiltWorld(
        sim_state=state,
        topology=tables.topology(mesh),
        constants=default_physics_constants(),
        collision_data=tables.collision_data(mesh, mesh.cell_objects == ROBOT_ID),
        static_collider_data=terrain,
        actuator_info=tables.actuator_info(types, cell_springs, springs),
        per_axis_info=tables.per_axis_info(types, cell_springs, springs),
        deformation_info=tables.deformation_info(types != EMPTY, cell_springs),
        render_info=None,
        grid_h=grid_shape[0],
        grid_w=grid_shape[1],
        robot_point_indices=tables.point_order(mesh, cells, points),
        robot_point_mask=state.point_mask & (all_points < points),
        dynamic_terrain_point_indices=all_points[points:],
        fixed_terrain_sample_positions=(
            jnp.zeros((0, 2)) if terrain is None else terrain.point_positions
        ),
    )


_compiled_assemble = jax.jit(assemble)


def _grid_width(robot: Mesh) -> int:
    """From the places of its cell slots: going down a row skips one width of them."""
    slots = np.flatnonzero(np.ptp(robot.cell_corners, axis=1))  # a linked mesh's padding has none
    right, up = robot.cell_places[slots[-1]] - robot.cell_places[slots[0]]
    return int((slots[-1] - slots[0] - right) // -up) if up else len(robot.cell_types)


def assemble_on_host(
    template: WorldTemplate, robot: Mesh, scale: float = 1.0, body_width: int | None = None
) -> BuiltWorld:
    """`assemble`, with actions and robot points cut to the robot's own counts, and drawable.

    Only a linked mesh whose cells all lie in one row needs `body_width`.
    """
    world = _compiled_assemble(for_jax(robot), for_jax(scenery_of(template)), scale)
    robot, actuators, deformation, order, mask = jax.device_get(
        (
            robot,
            world.actuator_info,
            world.deformation_info,
            world.robot_point_indices,
            world.robot_point_mask,
        )
    )
    is_live, present = np.isin(robot.cell_types, (H_ACT, V_ACT)), robot.cell_types != EMPTY
    slot_of_cell = np.append(np.cumsum(is_live) - 1, -1).astype(np.int32)
    actuators = actuators._replace(
        cell_spring_indices=actuators.cell_spring_indices[is_live],
        spring_actuators=slot_of_cell[actuators.spring_actuators],
    )
    deformation = deformation._replace(
        voxel_horiz_springs=deformation.voxel_horiz_springs[present],
        voxel_vert_springs=deformation.voxel_vert_springs[present],
    )
    order = order[: mask.sum()]
    return world._replace(
        actuator_info=jax.device_put(actuators),
        deformation_info=jax.device_put(deformation),
        robot_point_indices=jax.device_put(order),
        render_info=render_info(template, robot, order),
        grid_h=template.grid_h,
        grid_w=template.grid_w,
        robot_body=jax.device_put(robot.cell_types.reshape(-1, body_width or _grid_width(robot))),
    )


def instantiate_world(
    template: WorldTemplate,
    robot_override: ArrayLike | None = None,
    *,
    spring_stiffness_scale: float = 1.0,
) -> BuiltWorld:
    """The template's world, with `default_physics_constants()`. Runs on the host.

    Args:
        template: a compiled world with a robot.
        robot_override: another body of the same shape, top row first, with all neighbours linked.
        spring_stiffness_scale: for the override's CONTRACTILE cells.
    """
    if template.robot_template_index is None:
        raise InputError(
            "the template has no robot. Compile it with a robot_name, or use jax_place_robot."
        )
    robot = template.object_templates[template.robot_template_index]
    width = robot.grid.shape[1]
    if robot_override is None:
        mesh = spread_over_grid(robot.mesh, robot.grid)
        return assemble_on_host(template, mesh, template.spring_stiffness_scale, width)

    body = check_body(np.asarray(robot_override), source="robot_override")
    if body.shape != robot.grid.shape:
        raise InputError(
            f"robot_override has shape {body.shape}, but the template's robot has"
            f" {robot.grid.shape}. Pad it with empty cells, or compile a new template."
        )
    if (body == FIXED).any():
        raise InputError("robot_override holds FIXED cells. Use only empty and moving voxels.")
    spawn = robot.origin_x, robot.origin_y
    check_room(template, body != EMPTY, spawn)
    mesh = spread_over_grid(linked_mesh(body, get_full_connectivity(body), *spawn, ROBOT_ID), body)
    return assemble_on_host(
        template, mesh, tables.check_stiffness_scale(spring_stiffness_scale), width
    )


def jax_place_robot(
    template: WorldTemplate,
    morphology: ArrayLike,
    spawn_x: Scalar,
    spawn_y: Scalar,
    spring_stiffness_scale: Scalar | None = None,
) -> BuiltWorld:
    """The template's world with a dense-grid robot in place of its own. Works under jit and vmap.

    Close over the template. The result takes one action for each cell of the body's grid. The
    stiffness scale is the template's by default.
    """
    scale = (
        template.spring_stiffness_scale
        if spring_stiffness_scale is None
        else spring_stiffness_scale
    )
    body = jnp.asarray(morphology)
    if body.ndim != 2:
        raise InputError(f"the body has shape {body.shape}. Give (H, W), and vmap for several.")
    robot = dense_mesh(body, precompute_grid(*body.shape), spawn_x, spawn_y)
    shape = template.grid_h, template.grid_w
    world = assemble(robot, for_jax(scenery_of(template)), scale, shape)
    return world._replace(robot_body=robot.cell_types.reshape(body.shape))
