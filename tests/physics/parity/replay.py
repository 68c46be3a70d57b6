"""Sets our simulator up as EvoGym was for a trace, and plays the trace's actions."""

import dataclasses
import itertools
from functools import cache
from typing import NamedTuple

import jax
import numpy as np

import evogym_physics as ep
from evogym_physics.build.linked import linked_mesh
from evogym_physics.build.scenery import scenery_of


class Replay(NamedTuple):
    observations: np.ndarray
    rewards: np.ndarray
    statuses: np.ndarray  # after each step
    finished: bool
    positions: np.ndarray  # (T + 1, points, 2), in EvoGym's order
    robot_points: int


def places_of(world):
    return {name: list(obj.pos) for name, obj in world.objects.items()}


def drawn_world(task, trace):
    """The index of the task's world whose objects, the item apart, stand as in the trace."""
    wanted = trace.places | {task.item: None}
    return [places_of(world) | {task.item: None} for world in task.worlds].index(wanted)


def scenery_for(task, trace):
    world = task.worlds[drawn_world(task, trace)].copy()
    if task.item is not None:
        world.move_object(task.item, *trace.places[task.item])
    return scenery_of(ep.compile_world_template(world, robot_name=None))


def robot_mesh_for(trace):
    links = ep.get_full_connectivity(trace.body) if trace.connections is None else trace.connections
    return linked_mesh(trace.body, links, *trace.spawn, 0)


def with_goals(memory, cells):
    """BidirectionalWalker-v0's first memory, with these goals in place of the drawn ones."""
    x = np.zeros(memory.x.shape)
    x[: len(cells)] = 0.1 * np.array(cells)
    return memory._replace(x=jax.device_put(x), total=jax.device_put(np.int32(len(cells))))


def with_draw_of(trace):
    goals = None if trace.goals is None else tuple(trace.goals)
    return _with_draw(trace.task, drawn_world(ep.get_task(trace.task), trace), goals)


@cache  # another Task object would compile anew
def _with_draw(task_id, world_index, goal_cells):
    task = ep.get_task(task_id)
    if goal_cells is not None:
        goals = with_goals(task.memory.start(jax.random.key(0)), goal_cells)
        return dataclasses.replace(task, memory=task.memory._replace(start=lambda key: goals))
    if len(task.worlds) == 1:
        return task
    return dataclasses.replace(task, world=task.worlds[world_index])


def cell_actions(body, actions):
    """(T, H, W) from EvoGym's (T, actuators). NaN marks the cells that must be ignored."""
    cells = np.full((len(actions), *body.shape), np.nan)
    cells[:, np.isin(body, (ep.H_ACT, ep.V_ACT))] = actions
    return cells


def robot_point_order(trace):
    """The robot's points in EvoGym's order, and how many slots of a state it takes up."""
    # On Walker-v0 the state holds only the robot, and all bodies of a shape compile once.
    alone = ep.make("Walker-v0", trace.body, trace.connections).world_of()
    return np.asarray(alone.robot_point_indices), len(alone.sim_state.positions)


def _moved(state, order, task, trace):
    """The state with everything where the trace began. Another spawn in the Task compiles anew."""
    meshes = robot_mesh_for(trace), scenery_for(task, trace).moving
    positions = np.array(state.sim_state.positions)
    positions[order] = np.concatenate([mesh.positions for mesh in meshes if mesh is not None])
    return state._replace(sim_state=state.sim_state._replace(positions=jax.device_put(positions)))


def replay(trace, backend, task=None):
    """Through `make`. The first observation is NaN where the trace starts unlike `reset`."""
    task = ep.get_task(task or trace.task)
    env = ep.make(task, trace.body, trace.connections, backend=backend)
    world_index = drawn_world(task, trace)
    resets = (env.reset(jax.random.key(seed)) for seed in itertools.count())
    observation, state = next(reset for reset in resets if reset[1].world_index == world_index)
    observation = np.array(observation)
    robot_order, slots = robot_point_order(trace)
    order = np.concatenate([robot_order, np.arange(slots, len(state.sim_state.positions))])
    if (trace.spawn, trace.places) != (task.spawn, places_of(task.worlds[world_index])):
        state, observation[:] = _moved(state, order, task, trace), np.nan
    if trace.goals is not None:
        state, observation[-2:] = (
            state._replace(memory=with_goals(state.memory, trace.goals)),
            np.nan,
        )

    steps = [(observation, 0.0, state.status, state.sim_state.positions)]
    for action in trace.actions:
        observation, state, reward, _ = env.step(state, action)
        steps.append((observation, reward, state.status, state.sim_state.positions))
    observations, rewards, statuses, positions = map(np.array, zip(*steps, strict=True))
    finished = bool(state.finished)
    return Replay(
        observations, rewards[1:], statuses[1:], finished, positions[:, order], len(robot_order)
    )
