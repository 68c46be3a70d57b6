"""Running an environment and keeping what happened."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from evogym_physics.build.instance import BuiltWorld
from evogym_physics.constants import PHYSICS_UPDATES_PER_STEP
from evogym_physics.errors import InputError
from evogym_physics.states.measure import body_of, object_states, robot_state
from evogym_physics.states.touching import CONTACT_MARGIN
from evogym_physics.states.trajectory import Trajectory
from evogym_physics.states.types import Snapshot
from evogym_physics.tasks.env import Env
from evogym_physics.types import SimState

# Frames are measured this many at a time, so that a new length of episode compiles nothing.
_CHUNK = 32


def record(
    env: Env,
    control: ArrayLike | Callable[[Array, int], Any],
    key: Array | None = None,
    *,
    contact_margin: float = CONTACT_MARGIN,
) -> Trajectory:
    """One episode, in NumPy arrays, until it ends or the actions run out.

    It runs on the host through `env.step`, so a policy may be any Python function. Under jit, use
    `Trajectory.from_states`.

    Args:
        env: from `make`.
        control: actions (T, env.n_actuators), or `policy(observation, step) -> action`.
        key: for `env.reset`.
        contact_margin: as for `robot_state`.
    """
    size: int = env.n_actuators
    policy, limit = (control, env.max_steps) if callable(control) else _replay(control, size)
    observation, state = env.reset(key)
    world = env.world_of(int(getattr(state, "world_index", 0)))
    sim_states, rewards = [state.sim_state], []
    actions: list[np.ndarray] = []
    while len(actions) < limit and not state.done:
        actions.append(np.array(policy(observation, len(actions)), np.float64))
        observation, state, reward, _ = env.step(state, actions[-1])
        sim_states.append(state.sim_state)
        rewards.append(reward)

    chunks = [
        _measure(world, sim_states[start : start + _CHUNK], contact_margin)
        for start in range(0, len(sim_states), _CHUNK)
    ]
    frames = jax.tree.map(lambda *parts: np.concatenate(parts)[: len(sim_states)], *chunks)
    return Trajectory(
        robot=frames.robot,
        objects=frames.objects,
        points=frames.points,
        actions=np.reshape(actions, (len(actions), size)),
        rewards=np.array(rewards, frames.points.dtype),
        steps=np.asarray(state.step_count),
        status=np.asarray(state.status),
        step_seconds=np.asarray(PHYSICS_UPDATES_PER_STEP * float(env.constants.dt)),
        body=np.asarray(body_of(world)),
    )


def _replay(control: ArrayLike, size: int) -> tuple[Callable[[Array, int], Any], int]:
    remedy = f"Give an array (steps, {size}), or a function (observation, step)."
    try:
        actions = np.asarray(control, float)
    except (TypeError, ValueError):
        raise InputError(f"the actions are not an array of numbers. {remedy}") from None
    if actions.shape[1:] != (size,):
        raise InputError(f"the actions have shape {actions.shape}. {remedy}")
    return lambda _, step: actions[step], len(actions)


def _measure(world: BuiltWorld, states: list[SimState], margin: float) -> Snapshot:
    padded = states + states[-1:] * (_CHUNK - len(states))
    chunk = jax.tree.map(lambda *fields: np.stack(fields), *padded)
    robot = robot_state(world, chunk, contact_margin=margin)
    return Snapshot(robot, object_states(world, chunk), chunk.positions)
