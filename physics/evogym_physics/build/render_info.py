"""What a renderer needs to know about a world."""

from typing import NamedTuple

import numpy as np

from evogym_physics.build.mesh import Mesh, join_meshes
from evogym_physics.build.template import ROBOT_ID, WorldTemplate
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP
from evogym_physics.world.voxels import ACTUATOR_TYPES, EMPTY


class RenderInfo(NamedTuple):
    """NumPy tables for all K cells, the moving ones first."""

    cell_vertices: np.ndarray  # (K, 4), into the moving points and then the static ones
    cell_vertex_count: np.ndarray  # (K,)
    cell_types: np.ndarray  # (K,)
    cell_object_id: np.ndarray  # (K,)
    cell_mask: np.ndarray  # (K,) bool
    cell_is_robot: np.ndarray  # (K,) bool
    cell_is_dynamic: np.ndarray  # (K,) bool
    surface_edge_mask: np.ndarray  # (K, 4) bool
    cell_h_spring_pairs: np.ndarray  # (K, 2), -1 for static cells
    cell_v_spring_pairs: np.ndarray  # (K, 2)
    robot_point_indices: np.ndarray
    actuator_cell_indices: np.ndarray
    spring_init_rest_length: np.ndarray  # (S,)
    static_point_positions: np.ndarray  # (points, 2)
    grid_h: int
    grid_w: int


def render_info(template: WorldTemplate, robot: Mesh, robot_points: np.ndarray) -> RenderInfo:
    others = [obj for obj in template.object_templates if not obj.is_robot]
    moving = join_meshes([robot, *(obj.mesh for obj in others if obj.is_dynamic)], np)
    mesh = join_meshes([moving, *(obj.mesh for obj in others if not obj.is_dynamic)], np)
    is_dynamic = np.arange(len(mesh.cell_types)) < len(moving.cell_types)
    present = mesh.cell_types != EMPTY
    is_robot = present & (mesh.cell_objects == ROBOT_ID)
    springs = np.where(is_dynamic[:, None], mesh.cell_springs, -1)
    is_actuator = is_robot & np.isin(mesh.cell_types, list(ACTUATOR_TYPES))
    return RenderInfo(
        cell_vertices=mesh.cell_corners,
        cell_vertex_count=np.full(len(present), 4),
        cell_types=mesh.cell_types,
        cell_object_id=mesh.cell_objects,
        cell_mask=present,
        cell_is_robot=is_robot,
        cell_is_dynamic=is_dynamic,
        surface_edge_mask=mesh.surface_sides & present[:, None],
        cell_h_spring_pairs=springs[:, [BOTTOM, TOP]],
        cell_v_spring_pairs=springs[:, [LEFT, RIGHT]],
        robot_point_indices=robot_points,
        actuator_cell_indices=np.flatnonzero(is_actuator),
        spring_init_rest_length=moving.spring_lengths,
        static_point_positions=mesh.positions[len(moving.positions) :],
        grid_h=template.grid_h,
        grid_w=template.grid_w,
    )
