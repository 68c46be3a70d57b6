"""The positions of a trace, without its task's rewards and observations.

Static terrain is padded to one size, so that scenes with the same moving objects share a
compilation.
"""

from functools import cache, partial

import jax
import numpy as np

import evogym_physics as ep
from evogym_physics.build.instance import assemble
from evogym_physics.constants import HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.tasks.episode import robot_mesh
from physics.parity.replay import cell_actions, robot_mesh_for, robot_point_order, scenery_for

STEPS = 50


@cache
def largest_terrain():
    terrains = [ep.get_task(task).layouts.scenery.terrain for task in ep.TASK_IDS]
    shapes = [
        [table.shape[1:] for table in jax.tree.leaves(terrain)] for terrain in terrains if terrain
    ]
    return [np.max(table_shapes, axis=0) for table_shapes in zip(*shapes, strict=True)]


def padded(terrain):
    """No place of the lookup table names an added cell, and none has a surface side."""
    return type(terrain)(
        *(
            np.pad(
                table,
                [(0, extra) for extra in shape - table.shape],
                constant_values=-1 if table is terrain.cell_lookup else 0,
            )
            for table, shape in zip(jax.tree.leaves(terrain), largest_terrain(), strict=True)
        )
    )


@partial(jax.jit, static_argnames="backend")
def play(robot, scenery, actions, backend):
    world = assemble(robot, scenery)
    step = ep.make_episode_step(
        world.topology,
        ep.evogym_physics_constants(),
        world.actuator_info,
        world.collision_data,
        world.static_collider_data,
        backend=backend,
    )
    _, positions = jax.lax.scan(step, world.sim_state, actions)
    return world.sim_state.positions, positions


def positions_of(trace, backend):
    """(steps + 1, points, 2) in EvoGym's order, and how many of the points are the robot's."""
    scenery = scenery_for(ep.get_task(trace.task), trace)
    scenery = scenery._replace(terrain=scenery.terrain and padded(scenery.terrain))
    # The dense grid gives all bodies of one shape the same array sizes.
    robot = jax.device_get(robot_mesh(ep.get_task("Walker-v0"), trace.body))
    points = robot_mesh_for(trace).positions
    order, _ = robot_point_order(trace)
    robot = robot._replace(positions=robot.positions.copy())
    robot.positions[order] = points

    actions = np.resize(trace.actions, (STEPS, trace.actions.shape[1]))
    actions = cell_actions(trace.body, actions.clip(LOWEST_ACTION, HIGHEST_ACTION))
    start, path = play(robot, scenery, actions.reshape(STEPS, -1), backend)
    positions = np.concatenate([np.asarray(start)[None], path])
    if trace.unstable:  # EvoGym drops that step
        positions[len(trace.actions)] = positions[len(trace.actions) - 1]
    others = np.arange(len(robot.positions), positions.shape[1])
    return positions[:, np.concatenate([order, others])], len(points)
