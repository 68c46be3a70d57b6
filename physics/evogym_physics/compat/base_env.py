"""jax-evogym's base environment and scan body, as views of `Env`."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from evogym_physics.compat.observations import get_deformation_obs
from evogym_physics.constants import PhysicsConstants
from evogym_physics.errors import InputError
from evogym_physics.tasks import rewards
from evogym_physics.tasks.catalogue import TASK_IDS, get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.env import Env, TaskState
from evogym_physics.world.evoworld import EvoWorld

WORLD_FILE_STEPS = 500

_deformation = jax.jit(get_deformation_obs)


class StepOutput(NamedTuple):
    obs: Array  # (obs_dim,)
    reward: Array  # ()
    done: Array  # () bool
    positions: Array  # (P, 2)


# Every Task instance is compiled anew, so these two keep the ones that they make.
@lru_cache(maxsize=64, typed=True)
def _respawned(task: Task, x: int, y: int) -> Task:
    return task if (x, y) == task.spawn else replace(task, spawn=(x, y))


@lru_cache(maxsize=64)
def _walk_across(name: str, world_json: str) -> Task:
    world = EvoWorld.from_json_dict(json.loads(world_json))
    return Task(id=name, world=world, spawn=(0, 0), max_steps=WORLD_FILE_STEPS, reward=rewards.walk)


def _task_for(name: str | PathLike[str], spawn_x: int | None, spawn_y: int | None) -> Task:
    path = Path(name)
    if str(name) in TASK_IDS or not (path.suffix or path.exists()):
        task = get_task(str(name))
    elif str(name).removesuffix(".json") in TASK_IDS and not path.exists():
        task = get_task(path.stem)
    else:
        is_stock = str(name) == "ShapeChange.json" and not path.exists()  # four tasks share it
        world = get_task("HeightMaximizer-v0").worlds[0] if is_stock else EvoWorld.from_json(path)
        task = _walk_across(path.name, json.dumps(world.to_json_dict()))
        if spawn_x is None or spawn_y is None:
            raise InputError(f"the world file {path} has no spawn cell. Give spawn_x and spawn_y.")
    x, y = task.spawn
    return _respawned(task, x if spawn_x is None else spawn_x, y if spawn_y is None else spawn_y)


class EvoGymBaseEnv(Env):
    """An Env that also lays out its world's tables, for stepping by hand.

    Args:
        json_name: a task id, with or without ".json", or the path of a world file. In a world file,
            and in "ShapeChange.json", the robot observes and earns as in Walker-v0, with no finish
            line.
        body: (H, W) voxel codes, top row first.
        spawn_x, spawn_y: the cell of the body's lower left entry; by default the task's.
        connections: (2, k) flat indices of linked cells; by default all side neighbours.
        max_steps: by default the task's, or 500 in a world file.
        include_deformation: whether observations end with `get_deformation_obs`.
        constants: EvoGym's by default.
        backend: "auto", "native" or "jax".

    Attributes:
        terrain_positions, terrain_mask: every point but the robot's, as at the start.
        n_points: the length of a state's positions, padding included.
    """

    def __init__(
        self,
        json_name: str | PathLike[str],
        body: ArrayLike,
        spawn_x: int | None = None,
        spawn_y: int | None = None,
        connections: ArrayLike | None = None,
        max_steps: int | None = None,
        include_deformation: bool = False,
        *,
        constants: PhysicsConstants | None = None,
        backend: str = "auto",
    ) -> None:
        task = _task_for(json_name, spawn_x, spawn_y)
        super().__init__(
            task, body, connections, max_steps=max_steps, constants=constants, backend=backend
        )
        world = self.world_of()
        self.topology = world.topology
        self.collision_data = world.collision_data
        self.static_collider_data = world.static_collider_data
        self.actuator_info = world.actuator_info
        self.per_axis_info = world.per_axis_info
        self.deformation_info = world.deformation_info
        self.render_info = world.render_info
        self.robot_point_indices = world.robot_point_indices
        self.n_points = len(world.sim_state.positions)
        self.n_robot_points = len(world.robot_point_indices)
        self.n_robot_voxels = len(world.deformation_info.voxel_horiz_springs)

        positions = np.asarray(world.sim_state.positions)
        moving_terrain = positions[np.asarray(world.dynamic_terrain_point_indices)]
        terrain = np.concatenate([world.fixed_terrain_sample_positions, moving_terrain])
        with jax.core.eval_context():
            self.terrain_positions = jnp.asarray(terrain)
            self.terrain_mask = jnp.asarray(np.ones(len(terrain), bool))
            self._initial_robot_positions = jnp.asarray(
                positions[np.asarray(world.robot_point_indices)]
            )

        self.include_deformation = include_deformation
        if include_deformation:
            self.obs_dim += 2 * self.n_robot_voxels

    @property
    def active_point_indices(self) -> Array:
        """`robot_point_indices`, where no other points move."""
        if self.render_info and self.render_info.cell_is_dynamic[self.body.size :].any():
            raise AttributeError(
                "other objects than the robot move here, so say which points you mean: use"
                " robot_point_indices and n_robot_points, or the state's point_mask."
            )
        return self.robot_point_indices

    @property
    def n_active(self) -> int:
        return len(self.active_point_indices)

    def reset(self, key: Array | None = None) -> tuple[Array, Any]:
        observation, state = super().reset(key)
        return self._extended(observation, state), self._own_state(state)

    def step(self, state: Any, action: Any, **options: Any) -> tuple[Array, Any, Array, Array]:
        observation, state, reward, done = super().step(self._task_state(state), action, **options)
        return self._extended(observation, state), self._own_state(state), reward, done

    def _extended(self, observation: Array, state: TaskState) -> Array:
        if not self.include_deformation:
            return observation
        positions, lengths = state.sim_state.positions, state.sim_state.spring_init_rest_length
        deformation = _deformation(positions, self.topology, lengths, self.deformation_info)
        return jnp.concatenate([observation, deformation])

    # A subclass with a state type of its own overrides these two.
    def _own_state(self, state: TaskState) -> Any:
        return state

    def _task_state(self, state: Any) -> TaskState:
        return state


def make_task_episode_step(env: Env) -> Callable[[Any, Array], tuple[Any, StepOutput]]:
    """`env.step` as a body for `jax.lax.scan`: (state, action) -> (state, StepOutput)."""

    def episode_step(state: Any, action: Array) -> tuple[Any, StepOutput]:
        observation, state, reward, done = env.step(state, action)
        return state, StepOutput(observation, reward, done, state.sim_state.positions)

    return episode_step
