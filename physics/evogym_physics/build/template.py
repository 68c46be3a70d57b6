"""Compiling a world: each object apart, on the host."""

from typing import NamedTuple

import numpy as np

from evogym_physics.build.linked import linked_mesh
from evogym_physics.build.mesh import Mesh
from evogym_physics.build.slopes import carve_slopes, check_slopes
from evogym_physics.build.tables import check_stiffness_scale
from evogym_physics.errors import InputError
from evogym_physics.world.bodies import check_body
from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.objects import WorldObject
from evogym_physics.world.voxels import FIXED, SLOPE_TYPES

ROBOT_ID = 0
MIRROR_MODES = ("none", "paired")


class ObjectTemplate(NamedTuple):
    name: str
    object_id: int  # 0 for the robot, then counting up by name
    is_robot: bool
    is_dynamic: bool  # False if all cells are FIXED or slopes: it collides, but owns no state
    origin_x: int
    origin_y: int
    grid: np.ndarray  # voxel codes, top row first
    point_count: int
    spring_count: int
    n_robot_voxels: int
    mesh: Mesh


class WorldTemplate(NamedTuple):
    grid_h: int
    grid_w: int
    robot_name: str | None
    object_templates: tuple[ObjectTemplate, ...]  # the robot, then the rest by name
    robot_template_index: int | None
    spring_stiffness_scale: float


class WorldTemplateSet(NamedTuple):
    primary: WorldTemplate
    mirror: WorldTemplate | None
    mirror_mode: str


def compile_object(obj: WorldObject, object_id: int, allow_slopes: bool) -> ObjectTemplate:
    structure, connections = obj.get_structure(), obj.get_connections()
    is_robot = object_id == ROBOT_ID
    has_slopes = np.isin(structure, list(SLOPE_TYPES)).any()
    if has_slopes and not is_robot:
        check_slopes(structure, obj.name, allow_slopes)
    if is_robot:
        check_body(structure, connections, source=f"the robot {obj.name!r}")
    mesh = linked_mesh(structure, connections, *obj.pos, object_id)
    if has_slopes:
        mesh = carve_slopes(mesh)
    return ObjectTemplate(
        name=obj.name,
        object_id=object_id,
        is_robot=is_robot,
        is_dynamic=is_robot or (not has_slopes and bool(np.any(mesh.cell_types != FIXED))),
        origin_x=obj.pos[0],
        origin_y=obj.pos[1],
        grid=structure,
        point_count=len(mesh.positions),
        spring_count=len(mesh.spring_ends),
        n_robot_voxels=len(mesh.cell_types) if is_robot else 0,
        mesh=mesh,
    )


def compile_world_template(
    world: EvoWorld,
    robot_name: str | None = "robot",
    spring_stiffness_scale: float = 1.0,
    *,
    allow_experimental_slopes: bool = False,
) -> WorldTemplate:
    """Compiles every object. With `robot_name=None` the world is terrain for `jax_place_robot`."""
    if robot_name is not None and robot_name not in world.objects:
        raise InputError(
            f"the world has no object named {robot_name!r}. Pass one of {list(world.objects)} as"
            " robot_name, or None for a world without a robot."
        )
    robots = [] if robot_name is None else [robot_name]
    names = robots + sorted(name for name in world.objects if name != robot_name)
    objects = tuple(
        compile_object(world.objects[name], object_id, allow_experimental_slopes)
        for object_id, name in enumerate(names, ROBOT_ID if robots else ROBOT_ID + 1)
    )
    width, height = world.grid_size
    return WorldTemplate(
        grid_h=height,
        grid_w=width,
        robot_name=robot_name,
        object_templates=objects,
        robot_template_index=0 if robots else None,
        spring_stiffness_scale=check_stiffness_scale(spring_stiffness_scale),
    )


def compile_world_templates(
    world: EvoWorld,
    robot_name: str | None = "robot",
    mirror_mode: str = "none",
    spring_stiffness_scale: float = 1.0,
    *,
    allow_experimental_slopes: bool = False,
) -> WorldTemplateSet:
    """With `mirror_mode="paired"`, also compiles the world flipped left to right, robot and all."""
    if mirror_mode not in MIRROR_MODES:
        raise InputError(f"mirror_mode is {mirror_mode!r}. Use one of {MIRROR_MODES}.")
    primary, *mirrors = (
        compile_world_template(
            variant,
            robot_name,
            spring_stiffness_scale,
            allow_experimental_slopes=allow_experimental_slopes,
        )
        for variant in ([world, world.mirrored()] if mirror_mode == "paired" else [world])
    )
    return WorldTemplateSet(primary, mirrors[0] if mirrors else None, mirror_mode)
