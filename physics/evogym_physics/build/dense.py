"""Bodies built in pure JAX. Shapes depend on the grid alone, so all of this runs under vmap.

There are (H+1)(W+1) lattice points, then a spare for each inner one. Where two cells touch only
at a corner (a pinch), the lower cell takes the spare.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from evogym_physics.build import tables
from evogym_physics.build.grid import GridData
from evogym_physics.build.mesh import CELL_SPRING_CORNERS, Mesh, corner_xs, corner_ys
from evogym_physics.build.rounding import for_jax, working_coordinates
from evogym_physics.constants import CELL_SIZE, Scalar
from evogym_physics.errors import InputError
from evogym_physics.types import (
    ActuatorInfo,
    CollisionData,
    DeformationInfo,
    PerAxisActuatorInfo,
    SimState,
    SpringTopology,
)
from evogym_physics.world.voxels import (
    ACTUATOR_TYPES,
    EMPTY,
    H_ACT,
    MAX_WORLD_SIDE,
    RIGID,
    V_ACT,
)

# The compass direction, 0 to 7, in which each of a cell's six springs leaves its two ends.
_DIRECTIONS = np.array([[0, 4], [2, 6], [0, 4], [2, 6], [1, 5], [3, 7]], np.int32)


def _cell_types(morphology: ArrayLike, grid: GridData, name: str = "the body") -> Array:
    types = jnp.asarray(morphology)
    if types.shape != (grid.H, grid.W):
        raise InputError(
            f"{name} has shape {types.shape}, but the grid is {(grid.H, grid.W)}:"
            " use precompute_grid(*body.shape), and vmap for several bodies"
        )
    return types.astype(jnp.int32).ravel()


def _corner_lines(lines: Callable[..., np.ndarray], spawn: Scalar, cells: int) -> Array:
    """`corner_xs` or `corner_ys` for a spawn that may be traced, and so must be looked up."""
    if not isinstance(spawn, jax.Array):
        return jnp.asarray(working_coordinates(lines(spawn, cells)))
    whole = jnp.clip(jnp.floor(spawn), 0, MAX_WORLD_SIDE - 1).astype(jnp.int32)
    table = jnp.asarray(working_coordinates(lines(np.arange(MAX_WORLD_SIDE), cells)))
    return table[whole] + (spawn - whole) * CELL_SIZE


def _cell_corners(present: Array, grid: GridData) -> Array:
    upper_left, upper_right = present[:-1, :-1], present[:-1, 1:]
    lower_left, lower_right = present[1:, :-1], present[1:, 1:]
    is_pinch = (
        (upper_left == lower_right) & (upper_right == lower_left) & (upper_left ^ upper_right)
    )
    spares = len(grid.positions) + np.arange(is_pinch.size, dtype=np.int32).reshape(is_pinch.shape)

    corners = jnp.asarray(grid.cell_corner_indices).reshape(grid.H, grid.W, 4)
    corners = corners.at[1:, 1:, 3].set(jnp.where(is_pinch, spares, corners[1:, 1:, 3]))
    corners = corners.at[1:, :-1, 2].set(jnp.where(is_pinch, spares, corners[1:, :-1, 2]))
    return corners.reshape(-1, 4)


def dense_mesh(
    morphology: ArrayLike, grid: GridData, spawn_x: Scalar = 0, spawn_y: Scalar = 0
) -> Mesh:
    types = _cell_types(morphology, grid)
    present = (types != EMPTY).reshape(grid.H, grid.W)
    corners = _cell_corners(present, grid)
    cell_springs = grid.cell_springs

    xs, ys = _corner_lines(corner_xs, spawn_x, grid.W), _corner_lines(corner_ys, spawn_y, grid.H)
    lattice = jnp.stack(jnp.meshgrid(xs, ys), axis=-1)
    positions = jnp.concatenate([lattice.reshape(-1, 2), lattice[1:-1, 1:-1].reshape(-1, 2)])

    # Empty cells write nothing: -1 loses every max, and so does a lattice point against a spare.
    ends = corners[:, CELL_SPRING_CORNERS]
    is_cell = present.reshape(-1, 1, 1)
    lattice_ends = jnp.stack([grid.spring_a_idx, grid.spring_b_idx], axis=1)
    spring_ends = lattice_ends.at[cell_springs].max(jnp.where(is_cell, ends, -1))
    spring_and_end = jnp.where(is_cell, 2 * cell_springs[..., None] + np.arange(2), -1)
    point_springs = jnp.full((len(positions), 8), -1).at[ends, _DIRECTIONS].max(spring_and_end)

    cell, side = np.divmod(grid.side_schedule, 4)
    is_rigid_side = (grid.side_schedule >= 0) & (types[cell] == RIGID)

    around = jnp.pad(present, 1)
    across = around[2:, 1:-1], around[1:-1, 2:], around[:-2, 1:-1], around[1:-1, :-2]
    origin = jnp.floor(jnp.array([spawn_x, spawn_y])).astype(jnp.int32)
    return Mesh(
        positions=positions,
        spring_ends=spring_ends,
        spring_lengths=for_jax(grid.spring_rest_length),
        point_springs=point_springs,
        rigid_schedule=jnp.where(is_rigid_side, cell_springs[cell, side], -1),
        cell_types=types,
        cell_corners=corners,
        cell_springs=cell_springs,
        surface_sides=~jnp.stack(across, axis=-1).reshape(-1, 4),
        cell_places=origin + np.stack([grid.cell_grid_vx, grid.cell_grid_vy], axis=1),
        cell_objects=jnp.zeros_like(types),
    )


def jax_build_sim_state(
    morphology: ArrayLike,
    grid_data: GridData,
    spawn_x: Scalar = 0.0,
    spawn_y: Scalar = 0.0,
    spring_stiffness_scale: Scalar = 1.0,
) -> tuple[SimState, SpringTopology]:
    """A body (H, W), top row first, at rest with its lower left entry at the spawn, in cells."""
    mesh = dense_mesh(morphology, grid_data, spawn_x, spawn_y)
    return tables.sim_state(mesh, spring_stiffness_scale), tables.topology(mesh)


def jax_build_actuator_info(
    morphology: ArrayLike, grid_data: GridData
) -> tuple[ActuatorInfo, Array]:
    """One action slot for each cell, in reading order, and the (H·W,) mask of the live ones."""
    types = _cell_types(morphology, grid_data)
    springs = jnp.asarray(grid_data.cell_springs)
    info = tables.actuator_info(types, springs, len(grid_data.spring_types))
    return info, tables.is_one_of(types, (H_ACT, V_ACT))


def jax_build_per_axis_actuator_info(
    morphology: ArrayLike, grid_data: GridData
) -> tuple[PerAxisActuatorInfo, Array]:
    """Two action slots for each cell, and the (H·W,) mask of the cells with a live one."""
    types = _cell_types(morphology, grid_data)
    springs = jnp.asarray(grid_data.cell_springs)
    info = tables.per_axis_info(types, springs, len(grid_data.spring_types))
    return info, tables.is_one_of(types, ACTUATOR_TYPES)


def jax_build_collision_data(
    morphology: ArrayLike, robot_mask: ArrayLike, grid_data: GridData
) -> CollisionData:
    """The body's cells. Those in `robot_mask` (H, W) count for instability and sink depth."""
    is_robot = _cell_types(robot_mask, grid_data, "robot_mask") != 0
    mesh = dense_mesh(morphology, grid_data)
    return tables.collision_data(mesh, is_robot)


def jax_build_deformation_info(
    morphology: ArrayLike, grid_data: GridData, robot_mask: ArrayLike
) -> tuple[DeformationInfo, Array]:
    """The sides of each cell, and the (H·W,) mask of the robot's cells."""
    is_robot = _cell_types(robot_mask, grid_data, "robot_mask") != 0
    is_robot &= _cell_types(morphology, grid_data) != EMPTY
    return tables.deformation_info(is_robot, jnp.asarray(grid_data.cell_springs)), is_robot
