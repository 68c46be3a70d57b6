"""Where and how a batch's episodes start: in the task's world or another, moved or mirrored."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.build import tables
from evogym_physics.build.dense import dense_mesh
from evogym_physics.build.grid import precompute_grid
from evogym_physics.build.instance import assemble
from evogym_physics.build.mesh import Mesh
from evogym_physics.build.rounding import for_jax
from evogym_physics.build.validity import jax_is_valid_body
from evogym_physics.constants import (
    CELL_SIZE,
    PhysicsConstants,
    check_constants,
    evogym_physics_constants,
)
from evogym_physics.engine.backend import choose_backend, prepare
from evogym_physics.engine.batching import pick
from evogym_physics.engine.plan import unprepared_plan
from evogym_physics.errors import InputError
from evogym_physics.precision import choose_precision, use_precision
from evogym_physics.tasks import episode
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import Limits, Setting
from evogym_physics.tasks.layouts import Layout, layout_of, roomy_size, stacked, with_fixed_shapes
from evogym_physics.tasks.mirror import mirror_between
from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.objects import WorldObject

NO_LIMIT = 2**31 - 1  # steps


class Flip(NamedTuple):
    width: Any  # of the world, in world units
    spawn_x: Any  # the flipped robot's, in cells
    cut_mesh: Mesh | None


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Stage:
    """All of a batch but its bodies. Most is arrays, so that another start compiles nothing."""

    task: Task = field(metadata={"static": True})
    backend: str = field(metadata={"static": True})
    precision: str = field(metadata={"static": True})
    constants: PhysicsConstants
    limits: Limits
    jitter: Any  # None for none
    layouts: Layout  # stacked; flipped, if there is a flip
    cut_mesh: Mesh | None  # of a body that leaves some neighbours unlinked
    offset: Any  # (2,)
    flip: Flip | None

    @property
    def is_in_lanes(self) -> bool:
        """Whether the fast kernel steps it."""
        return (self.backend, self.precision) == ("native", "fast")

    @property
    def world_count(self) -> int:
        return len(self.layouts.item_points)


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


def _scene(
    task: Task, bodies: Any, connections: Any, world: EvoWorld | None, mirrored: bool
) -> tuple[Layout, Mesh | None, Flip | None]:
    task = task if world is None else replace(task, world=world)
    task.check_fit(bodies.shape[1:])
    layouts = _layouts(task, world is not None)
    cut_mesh = None if connections is None else episode.cut_links_mesh(task, bodies[0], connections)
    if not mirrored:
        return layouts, cut_mesh, None

    flipped, width = _flipped_task(task, bodies.shape[2])
    flipped_mesh = None
    if cut_mesh is not None:
        twin = WorldObject.from_array("robot", bodies[0], connections).mirrored(width)
        flipped_mesh = episode.cut_links_mesh(flipped, twin.get_structure(), twin.get_connections())
    scanned: Any = {"columns": layouts.columns, "moving_leans": layouts.moving_leans}
    layouts = _layouts(flipped, world is not None)._replace(**scanned)
    return layouts, cut_mesh, Flip(width * CELL_SIZE, np.int32(flipped.spawn[0]), flipped_mesh)


def _limits(steps: Any, depth: Any) -> Limits:
    if not isinstance(steps, Integral) or steps < 1:
        raise InputError(f"max_steps is {steps!r}. Give a whole number of 1 or more.")
    try:
        deepest = np.inf if depth is None else float(depth)
    except (TypeError, ValueError):
        deepest = np.nan
    if not deepest >= 0:
        raise InputError(f"max_sink_depth is {depth!r}. Give a depth of 0 or more, or None.")
    return Limits(np.int32(min(int(steps), NO_LIMIT)), deepest)


def stage_for(
    task: str | Task,
    bodies: Any,
    *,
    connections: Any,
    max_steps: int | None,
    constants: PhysicsConstants | None,
    backend: str,
    precision: str,
    max_sink_depth: float | None = None,
    jitter: float = 0.0,
    world: EvoWorld | None = None,
    offset: tuple[float, float] = (0.0, 0.0),
    mirrored: bool = False,
) -> Stage:
    """Checks the options, on the host. Without connections, only the bodies' shape matters."""
    task, precision = get_task(task), choose_precision(precision)
    limits = _limits(task.max_steps if max_steps is None else max_steps, max_sink_depth)
    if np.shape(offset) != (2,) or not np.isfinite(offset).all():
        raise InputError(f"offset is {offset!r}. Give two numbers (x, y), in world units.")
    if not isinstance(jitter, Real) or not 0 <= jitter < np.inf:
        raise InputError(f"jitter is {jitter!r}. Give 0 or more, in world units: a voxel is 0.1.")
    constants = evogym_physics_constants() if constants is None else check_constants(constants)
    constants = jax.tree.map(lambda x: x if isinstance(x, jax.core.Tracer) else float(x), constants)
    with use_precision(precision):
        layouts, cut_mesh, flip = _scene(task, bodies, connections, world, mirrored)
    backend = choose_backend(backend, constants, layouts.scenery.terrain, precision=precision).name
    moved = np.array([-offset[0] if mirrored else offset[0], offset[1]], float)
    start = float(jitter) or None, layouts, cut_mesh, moved, flip
    return Stage(task, backend, precision, constants, limits, *start)


def setting_for(stage: Stage, body: Array, world_index: Array | int) -> Setting:
    """Puts a body into one of the stage's worlds, and plans its episode."""
    seen = simulated = stage.cut_mesh or episode.robot_mesh(stage.task, body)
    if flip := stage.flip:
        spawn = flip.spawn_x, stage.task.spawn[1]
        simulated = flip.cut_mesh or dense_mesh(body[:, ::-1], precompute_grid(*body.shape), *spawn)
    layout, points = pick(stage.layouts, world_index), len(seen.positions)
    placed = simulated._replace(positions=simulated.positions + stage.offset)
    world = assemble(placed, layout.scenery, stage.constants.spring_stiffness_scale)
    state, axes = world.sim_state, world.per_axis_info
    cells = world.collision_data, world.static_collider_data
    plan = unprepared_plan(state, world.topology, stage.constants, *cells)
    return Setting(
        plan=prepare(plan, stage.backend, stage.precision),
        actuators=tables.two_axis_actuators(
            axes.h_spring_pairs, axes.v_spring_pairs, len(state.spring_mask)
        ),
        robot_order=tables.point_order(seen, body.size, points),
        item_points=jnp.asarray(layout.item_points) + points,
        columns=layout.columns,
        body=body,
        corners=jnp.reshape(seen.cell_corners, (*body.shape, 4)),
        mirror=flip
        and mirror_between(seen, simulated, body.shape[1], flip.width, state.point_mask),
        is_valid=jax_is_valid_body(body),
        world_index=jnp.int32(world_index),
        moving_leans=jnp.asarray(layout.moving_leans),
    )
