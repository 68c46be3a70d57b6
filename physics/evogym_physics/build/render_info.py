"""What a renderer needs to know about a world."""

from typing import NamedTuple

import numpy as np

from evogym_physics.build.linked import linked_mesh
from evogym_physics.build.mesh import Mesh, join_meshes
from evogym_physics.build.template import ROBOT_ID, WorldTemplate
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP
from evogym_physics.world.voxels import ACTUATOR_TYPES, EMPTY, FIXED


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
    moving_point_count: int  # P, padding included
    item_point_indices: np.ndarray  # of the object that the camera keeps in view with the robot


def _item_id(template: WorldTemplate, item: str | None) -> int:
    """The id of the object of that name, or else of the world's only loose object, or else -1."""
    others = [obj for obj in template.object_templates if not obj.is_robot]
    named = [obj for obj in others if obj.name == item]
    candidates = named or [obj for obj in others if FIXED not in obj.grid]
    return candidates[0].object_id if len(candidates) == 1 else -1


def _joined(meshes: list[Mesh]) -> Mesh:
    if meshes:
        return join_meshes(meshes, np)
    one_cell = linked_mesh(np.full((1, 1), FIXED), np.zeros((2, 0), int), 0, 0, ROBOT_ID)
    return Mesh(*(table[:0] for table in one_cell))


def _moving_mesh(template: WorldTemplate, robot: Mesh | None) -> Mesh:
    others = [obj.mesh for obj in template.object_templates if obj.is_dynamic and not obj.is_robot]
    return _joined(others if robot is None else [robot, *others])


def render_info(
    template: WorldTemplate, robot: Mesh | None, robot_points: np.ndarray, item: str | None = None
) -> RenderInfo:
    moving = _moving_mesh(template, robot)
    mesh = _joined([moving, *(obj.mesh for obj in template.object_templates if not obj.is_dynamic)])
    is_dynamic = np.arange(len(mesh.cell_types)) < len(moving.cell_types)
    is_item = mesh.cell_objects == _item_id(template, item)
    present = mesh.cell_types != EMPTY
    is_robot = present & (mesh.cell_objects == ROBOT_ID)
    springs = np.where(is_dynamic[:, None], mesh.cell_springs, -1)
    is_actuator = is_robot & np.isin(mesh.cell_types, list(ACTUATOR_TYPES))
    corners = mesh.positions[mesh.cell_corners]
    return RenderInfo(
        cell_vertices=mesh.cell_corners,
        cell_vertex_count=np.any(corners != np.roll(corners, 1, axis=1), axis=2).sum(axis=1),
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
        moving_point_count=len(moving.positions),
        item_point_indices=np.unique(mesh.cell_corners[present & is_item]),
    )


def drawable_world(template: WorldTemplate) -> tuple[np.ndarray, RenderInfo]:
    """The positions (P, 2) and RenderInfo for a still of a world, with or without a robot."""
    index = template.robot_template_index
    robot = None if index is None else template.object_templates[index].mesh
    robot_points = np.arange(0 if robot is None else len(robot.positions))
    return _moving_mesh(template, robot).positions, render_info(template, robot, robot_points)
