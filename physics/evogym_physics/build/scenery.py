"""Everything in a world but the robot, as arrays that any robot can be put into."""

from typing import NamedTuple

import numpy as np

from evogym_physics.build.mesh import AnyArray, Mesh, join_meshes
from evogym_physics.build.slopes import slanted_sides
from evogym_physics.build.template import WorldTemplate
from evogym_physics.errors import InputError
from evogym_physics.types import StaticColliderData


class Scenery(NamedTuple):
    moving: Mesh | None  # the objects that own state, by name
    terrain: StaticColliderData | None


def _static_colliders(mesh: Mesh, columns: int, rows: int) -> StaticColliderData:
    lookup: AnyArray = np.full((columns, rows), -1, np.int32)
    surface = np.flatnonzero(mesh.surface_sides.any(axis=1))
    lookup[tuple(mesh.cell_places[surface].T)] = surface
    slanted: AnyArray = slanted_sides(mesh.cell_types)
    return StaticColliderData(
        point_positions=mesh.positions,
        cell_vertices=mesh.cell_corners,
        cell_types=mesh.cell_types,
        surface_edge_mask=mesh.surface_sides,
        cell_lookup=lookup,
        slanted_edge_mask=slanted if slanted.any() else None,
    )


def scenery_of(template: WorldTemplate) -> Scenery:
    """In NumPy, so that it keeps its float64 bits whatever JAX's precision is now."""
    others = [obj for obj in template.object_templates if not obj.is_robot]
    moving = [obj.mesh for obj in others if obj.is_dynamic]
    static = [obj.mesh for obj in others if not obj.is_dynamic]
    size = template.grid_w, template.grid_h
    return Scenery(
        join_meshes(moving, np) if moving else None,
        _static_colliders(join_meshes(static, np), *size) if static else None,
    )


def check_room(template: WorldTemplate, cells: np.ndarray, spawn: tuple[int, int]) -> None:
    """Refuses a robot whose cells, (H, W) bool with the top row first, overlap another object."""
    height, width = cells.shape
    for obj in template.object_templates:
        if obj.is_robot:
            continue
        places = obj.mesh.cell_places
        column, row = (places - spawn).T
        inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
        taken = places[inside][cells[height - 1 - row[inside], column[inside]]]
        if len(taken):
            raise InputError(
                f"a body of {height} rows and {width} columns does not fit at the spawn cell"
                f" {tuple(spawn)}: it overlaps {obj.name!r} at the cell {tuple(taken[0].tolist())}."
                " Use a smaller body, or another spawn."
            )
