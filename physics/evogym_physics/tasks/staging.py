"""Where a population's episodes start: the task's own world or another, moved or mirrored."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from jax import Array

from evogym_physics.build import tables
from evogym_physics.build.dense import dense_mesh
from evogym_physics.build.grid import precompute_grid
from evogym_physics.build.mesh import Mesh
from evogym_physics.build.rounding import for_jax
from evogym_physics.constants import CELL_SIZE, PhysicsConstants
from evogym_physics.errors import InputError
from evogym_physics.tasks import episode
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.layouts import Layout, layout_of, roomy_size, stacked, with_fixed_shapes
from evogym_physics.tasks.mirror import mirror_between
from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.objects import WorldObject


class Flip(NamedTuple):
    width: Any  # of the world, in world units
    spawn_x: Any  # the flipped robot's, in cells
    cut_mesh: Mesh | None


class Stage(NamedTuple):
    """Arrays, so that another start compiles nothing."""

    layouts: Layout  # stacked; flipped, if there is a flip
    cut_mesh: Mesh | None  # of a body that leaves some neighbours unlinked
    offset: Any  # (2,)
    flip: Flip | None


@lru_cache(maxsize=8)
def _flipped_task(task: Task, columns: int) -> tuple[Task, int]:
    """Only its worlds and its spawn mean anything. Also the width in cells that it turns within."""
    x, y = task.spawn
    width = max(x + columns, *(world.grid_size[0] for world in task.worlds))
    worlds = [world.copy() for world in task.worlds]
    for world in worlds:
        world.grid_size = width, world.grid_size[1]
    return replace(
        task, world=[w.mirrored() for w in worlds], spawn=(width - x - columns, y)
    ), width


def _layouts(task: Task, has_fixed_shapes: bool) -> Layout:
    if not has_fixed_shapes:
        return task.layouts
    layouts = (layout_of(roomy_size(template), task.item, task.id) for template in task.templates)
    return for_jax(stacked([with_fixed_shapes(layout) for layout in layouts], task.id))


def stage_for(
    task: Task,
    body: np.ndarray,
    connections: Any,
    world: EvoWorld | None,
    offset: tuple[float, float],
    mirrored: bool,
) -> Stage:
    """On the host. `body` stands for all, of which only the shape matters without connections."""
    if np.shape(offset) != (2,) or not np.isfinite(offset).all():
        raise InputError(f"offset is {offset!r}. Give two numbers (x, y), in world units.")
    task = task if world is None else replace(task, world=world)
    task.check_fit(body.shape)
    layouts = _layouts(task, world is not None)
    cut_mesh = None if connections is None else episode.cut_links_mesh(task, body, connections)
    if not mirrored:
        return Stage(layouts, cut_mesh, np.array(offset, float), None)

    flipped, width = _flipped_task(task, body.shape[1])
    flipped_mesh = None
    if cut_mesh is not None:
        twin = WorldObject.from_array("robot", body, connections).mirrored(width)
        flipped_mesh = episode.cut_links_mesh(flipped, twin.get_structure(), twin.get_connections())
    return Stage(
        _layouts(flipped, world is not None)._replace(columns=layouts.columns),
        cut_mesh,
        np.array([-offset[0], offset[1]], float),
        Flip(width * CELL_SIZE, np.int32(flipped.spawn[0]), flipped_mesh),
    )


def setting_for(
    task: Task,
    stage: Stage,
    world_index: Array,
    body: Array,
    constants: PhysicsConstants,
    backend: str,
) -> episode.Setting:
    seen = simulated = stage.cut_mesh or episode.robot_mesh(task, body)
    if flip := stage.flip:
        grid = precompute_grid(*body.shape)
        simulated = flip.cut_mesh or dense_mesh(body[:, ::-1], grid, flip.spawn_x, task.spawn[1])
    moved = simulated._replace(positions=simulated.positions + stage.offset)
    layout = episode.pick(stage.layouts, world_index)
    setting = episode.make_setting(moved, layout, constants, backend, body.shape)
    if flip is None:
        return setting
    mask = setting.plan.state.point_mask
    return setting._replace(
        robot_order=tables.point_order(seen, body.size, len(seen.positions)),
        body=body,
        corners=episode.cells_on_grid(seen, body.shape)[1],
        mirror=mirror_between(seen, simulated, body.shape[1], flip.width, mask),
    )
