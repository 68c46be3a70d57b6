"""Recording episodes for drawing, and drawing the best of a population."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from evogym_physics.build.render_info import RenderInfo
from evogym_physics.constants import PHYSICS_UPDATES_PER_STEP
from evogym_physics.errors import InputError
from evogym_physics.render.config import RenderConfig
from evogym_physics.render.files import save_gif
from evogym_physics.render.frames import RenderStepOutput, as_shaped, render_episode
from evogym_physics.tasks.env import Env


def make_render_episode_step(env: Env) -> Callable[[Any, Array], tuple[Any, RenderStepOutput]]:
    """`env.step` as a body for `jax.lax.scan`: (state, action) -> (state, RenderStepOutput)."""

    def episode_step(state: Any, action: Array) -> tuple[Any, RenderStepOutput]:
        _, state, reward, done = env.step(state, action)
        sim_state = state.sim_state
        return state, RenderStepOutput(
            sim_state.positions, sim_state.spring_rest_length, reward, done
        )

    return episode_step


def _best(rewards: ArrayLike, population: int, k: int) -> list[int]:
    if not isinstance(k, Integral) or k < 0:
        raise InputError(f"k is {k!r}. Give how many episodes to draw, 0 or more.")
    totals = as_shaped(rewards, "rewards", (population,), ("T", population))
    totals = totals.sum(axis=0) if totals.ndim == 2 else totals
    return np.argsort(-totals, kind="stable")[:k].tolist()  # NaN sorts last


def _save_ranked(
    outputs: RenderStepOutput, info: Any, config: RenderConfig, generation: int, rank: int
) -> str:
    path = Path(config.output_dir) / f"gen{generation:04d}_rank{rank}.gif"
    return save_gif(render_episode(outputs, info, config), path, config)


def _member(arrays: Any, index: Any) -> Any:
    return jax.tree.map(lambda array: np.asarray(array)[index], arrays)


def render_top_k(
    batched_render_outputs: RenderStepOutput,
    rewards: ArrayLike,
    render_info: RenderInfo,
    config: RenderConfig,
    k: int,
    generation: int = 0,
) -> list[str]:
    """Writes a GIF of each of the k best episodes of one body, and returns the paths, best first.

    The outputs are (T, N, ...). The rewards are totals (N,), or (T, N) to be summed.
    """
    shape = np.shape(batched_render_outputs.positions)
    if len(shape) != 4:
        raise InputError(f"positions has shape {shape}. Give (T, N, P, 2), for N episodes.")
    paths = []
    for rank, index in enumerate(_best(rewards, shape[1], k)):
        outputs = _member(batched_render_outputs, np.s_[:, index])
        paths.append(_save_ranked(outputs, render_info, config, generation, rank))
    return paths


def rerun_top_k(
    env: Env,
    init_state: Any,
    all_actions: ArrayLike,
    rewards: ArrayLike,
    k: int,
    config: RenderConfig,
    generation: int = 0,
) -> list[str]:
    """`render_top_k` for a population whose positions were not kept: it replays the k best.

    The actions are (T, N, actuators). `init_state` is one state for all, or a batch of N.
    """
    actions = as_shaped(all_actions, "all_actions", ("T", "N", "actuators"))
    population, batch = actions.shape[1], np.shape(init_state.done)
    if batch not in ((), (population,)):
        raise InputError(f"init_state is a batch of {batch}. Give one state, or {population}.")
    step_time = config.sim_time_per_step or PHYSICS_UPDATES_PER_STEP * float(env.constants.dt)
    config = replace(config, sim_time_per_step=step_time)
    episode_step = make_render_episode_step(env)
    paths = []
    for rank, index in enumerate(_best(rewards, population, k)):
        state = _member(init_state, index) if batch else init_state
        _, outputs = jax.lax.scan(episode_step, state, jnp.asarray(actions[:, index]))
        world_index = getattr(state, "world_index", 0)  # the named classes have one world
        info = env.world_of(int(world_index)).render_info
        paths.append(_save_ranked(outputs, info, config, generation, rank))
    return paths
