"""Many different bodies on one task, from the host: NumPy in and NumPy out."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from evogym_physics.constants import LOWEST_ACTION, PhysicsConstants, evogym_physics_constants
from evogym_physics.engine import native
from evogym_physics.errors import InputError
from evogym_physics.forking import refuse_if_forked
from evogym_physics.precision import use_precision
from evogym_physics.tasks import chunks
from evogym_physics.tasks.actions import (
    check_action_offset,
    clips_low,
    driven_axes,
    warn_of_old_actions,
)
from evogym_physics.tasks.batch import batch_on
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.inputs import as_key, as_numbers, check_bodies
from evogym_physics.tasks.rollout import EpisodeResult, Patience, Policy, run_episode
from evogym_physics.tasks.staging import stage_for
from evogym_physics.tasks.tracing import check_policy
from evogym_physics.tasks.view import View
from evogym_physics.world.evoworld import EvoWorld


@dataclass(frozen=True)
class _Episodes:
    """All that is compiled in. Equal ones share a compilation."""

    policy: Policy
    record_positions: bool

    def __call__(self, rows: tuple[Array, Any], shared: tuple[Any, ...]) -> EpisodeResult:
        (bodies, params), (stage, key, patience) = rows, shared
        run = partial(run_episode, key=key, patience=patience, **vars(self))
        return batch_on(stage, bodies, stage.task.draw(key)[0]).members.map(run, params)


def evaluate_policy(
    task: str | Task,
    bodies: ArrayLike,
    policy: Policy,
    params: Any,
    *,
    key: Array | int | None = None,
    world: EvoWorld | None = None,
    offset: tuple[float, float] = (0.0, 0.0),
    mirrored: bool = False,
    connections: ArrayLike | None = None,
    constants: PhysicsConstants | None = None,
    max_steps: int | None = None,
    max_sink_depth: float | None = None,
    patience: tuple[int, float] | None = None,
    record_actions: bool = False,
    record_positions: bool = False,
    backend: str = "auto",
    precision: str = "auto",
    chunk_size: int | None = None,
) -> EpisodeResult:
    """One episode for each body. An invalid body gets a status, not an error.

    Args:
        task: an id from TASK_IDS, or a Task.
        bodies: (N, H, W) voxel codes, top row first.
        policy: what turns parameters and views into actions.
        params: a pytree of arrays, each with a leading axis of N.
        key: a seed or a JAX key, for the random tasks. Every body faces the same draw.
        world: in place of the task's. Static terrains of one size share a compilation.
        offset: moves the spawn by (x, y), in world units.
        mirrored: simulates the world and the body flipped left to right. The task, the policy
            and the measures see them unflipped; recorded positions are the flipped ones.
        connections: links, if the bodies are copies of one that has some cut.
        constants: EvoGym's by default.
        max_steps: stops episodes before the task's own time limit.
        max_sink_depth: ends an episode as SUNK when a corner sinks deeper than this.
        patience: (steps, gain). An episode ends, as at its time limit, when that many steps pass
            before its return has risen by another `gain`.
        record_actions: whether the result holds the actions.
        record_positions: whether it holds every point's path.
        backend: "auto", "native" or "jax".
        precision: "auto", "fast", "float32" or "float64". Only the last equals EvoGym.
        chunk_size: bodies run at once. Results may differ in the last bit between sizes.
    """
    refuse_if_forked()
    check_policy(policy)
    task, bodies = get_task(task), check_bodies(bodies, connections)
    params = jax.tree.map(np.asarray, params)
    if any(leaf.shape[:1] != bodies.shape[:1] for leaf in jax.tree.leaves(params)):
        raise InputError(
            f"params have shapes {jax.tree.map(np.shape, params)}."
            f" Give each a leading axis of {len(bodies)}, one entry for each body."
        )
    steps = task.max_steps if max_steps is None else min(max_steps, task.max_steps)
    if min(steps, 1 if chunk_size is None else chunk_size) < 1:
        raise InputError(f"chunk_size is {chunk_size} and max_steps {steps}. Give 1 or more.")
    if patience is not None and not (np.shape(patience) == (2,) and min(patience) > 0):
        raise InputError(f"patience is {patience!r}. Give (steps, gain), both above 0.")
    waits, gain = patience or (steps, 0.0)

    stage = stage_for(
        task,
        bodies,
        connections=connections,
        max_steps=int(steps),
        constants=constants,
        backend=backend,
        precision=precision,
        max_sink_depth=max_sink_depth,
        world=world,
        offset=offset,
        mirrored=mirrored,
    )
    with use_precision(stage.precision):
        return chunks.run_in_chunks(
            _Episodes(policy, record_positions),
            (bodies, params),
            (stage, as_key(key), Patience(np.int32(min(waits, steps)), float(gain))),
            chunk_size or chunks.default_size(stage, record_positions),
            # Actions are recorded even if unwanted, so that asking for them changes no result.
            keep=lambda result: result if record_actions else result._replace(actions=None),
            order=chunks.alike_together(bodies) if stage.is_in_lanes else None,
        )


def fast_is_faster(
    task: str | Task,
    episodes: int,
    *,
    backend: str = "auto",
    constants: PhysicsConstants | None = None,
) -> bool:
    """Whether that many episodes at a time are expected to run faster in "fast" than in "float64".

    It runs nothing. On a CPU it needs the kernel, and about 8 episodes for each thread.
    """
    constants = evogym_physics_constants() if constants is None else constants
    choice = get_task(task).choose_backend(backend, constants, precision="fast")
    if jax.default_backend() != "cpu":
        return True
    kernel = native.load_lane_kernel() if choice.name == "native" else None
    return kernel is not None and kernel.beats_exact(episodes)


@dataclass(frozen=True)
class _Playback:
    def start(self, params: Array) -> None:
        return None

    def act(self, params: Array, state: None, view: View, step: Array) -> tuple[None, Array]:
        return None, jax.lax.dynamic_index_in_dim(params, step, keepdims=False)


def _all_clip_low(bodies: np.ndarray, actions: np.ndarray) -> bool:
    """Whether that holds for some episode. Its first step clears nearly every one."""
    axes = driven_axes(bodies)
    is_driven: Any = axes if actions.ndim == 5 else axes.any(axis=-1)
    is_clear = ((actions[:, 0] > LOWEST_ACTION) & is_driven).reshape(len(bodies), -1).any(axis=1)
    driven = (actions[i][:, is_driven[i]] for i in np.flatnonzero(~is_clear))
    return any(a.size and a.min() < a.max() and clips_low(a.ravel()) for a in driven)


def evaluate_actions(
    task: str | Task,
    bodies: ArrayLike,
    actions: ArrayLike,
    *,
    action_offset: float = 0.0,
    **options: Any,
) -> EpisodeResult:
    """Plays (N, T, H, W) actions, one for each cell, on (N, H, W) bodies.

    Actions are ignored where there is no actuator, and an episode whose actions run out ends as at
    its time limit. With a last axis of 2, each cell has a horizontal and a vertical action, which
    CONTRACTILE cells need. `action_offset` is added to every action: 1 for code written before
    EvoGym 2.0. The other options are those of `evaluate_policy`.
    """
    bodies, actions = check_bodies(bodies), as_numbers(actions, "the actions")
    count, height, width = bodies.shape
    step_shape = actions.shape[:1] + actions.shape[2:]
    if step_shape not in (bodies.shape, (*bodies.shape, 2)) or actions.shape[1] == 0:
        raise InputError(
            f"actions has shape {actions.shape}. For these bodies give"
            f" ({count}, T, {height}, {width}): one for each cell at each of T steps."
        )
    actions = actions + action_offset if check_action_offset(action_offset) else actions
    if _all_clip_low(bodies, actions):
        warn_of_old_actions()
    limit = options.pop("max_steps", None)
    steps = actions.shape[1] if limit is None else min(limit, actions.shape[1])
    return evaluate_policy(task, bodies, _Playback(), actions, max_steps=steps, **options)
