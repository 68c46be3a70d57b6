"""Many different bodies on one task, from the host: NumPy in and NumPy out.

Bodies run in padded chunks of one fixed size. So a new population size compiles nothing, memory
does not grow with the population, and a robot's score does not depend on its neighbours.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from evogym_physics.build.mesh import Mesh
from evogym_physics.build.validity import jax_is_valid_body
from evogym_physics.constants import PhysicsConstants, evogym_physics_constants
from evogym_physics.errors import InputError
from evogym_physics.precision import use_precision
from evogym_physics.tasks import episode
from evogym_physics.tasks.catalogue import get_task
from evogym_physics.tasks.definition import Layout, Task
from evogym_physics.tasks.rollout import EpisodeResult, Policy, run_episode
from evogym_physics.tasks.view import View
from evogym_physics.world.bodies import check_body
from evogym_physics.world.voxels import MAX_BODY_SIDE


def _default_chunk_size(backend: str) -> int:
    if jax.default_backend() != "cpu":
        return 1024
    # The kernel skips a chunk's padding. The JAX backend pays for it in full.
    return 64 if backend == "native" else 16


@partial(jax.jit, static_argnames=("task", "policy", "backend", "record_positions"))
def _run_chunk(
    bodies: Array,
    params: Any,
    cut_mesh: Mesh | None,
    layouts: Layout,
    key: Array,
    constants: PhysicsConstants,
    max_steps: Array,
    max_sink_depth: Array,
    *,
    task: Task,
    policy: Policy,
    backend: str,
    record_positions: bool,
) -> EpisodeResult:
    world_index, memory = task.draw(key)
    layout = episode.pick(layouts, world_index)

    def run(body: Array, params: Any) -> EpisodeResult:
        robot = episode.robot_mesh(task, body) if cut_mesh is None else cut_mesh
        setting = episode.make_setting(robot, layout, constants, backend)
        is_valid = jax_is_valid_body(body)
        limits = max_steps, max_sink_depth
        return run_episode(
            task, setting, memory, is_valid, policy, params, body.shape, *limits, record_positions
        )

    return jax.vmap(run)(bodies, params)


def _as_numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} differ in shape. Pad them to one shape.") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} hold {array.dtype} values. Give numbers.")
    return array


def _check_bodies(bodies: ArrayLike) -> np.ndarray:
    array = _as_numbers(bodies, "the bodies")
    if array.ndim != 3 or 0 in array.shape or max(array.shape[1:]) > MAX_BODY_SIDE:
        raise InputError(
            f"bodies has shape {array.shape}. Give (N, H, W), with N at least 1 and H and W from 1"
            f" to {MAX_BODY_SIDE}; for one body, body[None]."
        )
    # What is not a small whole number becomes an unknown code, and so an invalid body.
    return np.where((array == np.round(array)) & (abs(array) < 100), array, -1).astype(np.int32)


def _padded(array: np.ndarray, start: int, size: int) -> np.ndarray:
    chunk = array[start : start + size]
    if len(chunk) == size:
        return chunk
    return np.concatenate([chunk, np.zeros((size - len(chunk), *chunk.shape[1:]), chunk.dtype)])


def evaluate_policy(
    task: str | Task,
    bodies: ArrayLike,
    policy: Policy,
    params: Any,
    *,
    key: Array | None = None,
    connections: ArrayLike | None = None,
    constants: PhysicsConstants | None = None,
    max_steps: int | None = None,
    max_sink_depth: float | None = None,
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
        key: seeds the random tasks. Every body faces the same draw.
        connections: links, if the bodies are copies of one that has some cut.
        constants: EvoGym's by default.
        max_steps: stops episodes before the task's own time limit.
        max_sink_depth: ends an episode as SUNK when a corner sinks deeper than this.
        record_actions: whether the result holds the actions.
        record_positions: whether it holds every point's path.
        backend: "auto", "native" or "jax".
        precision: "auto", "float32" or "float64".
        chunk_size: bodies run at once. Results may differ in the last bit between sizes.
    """
    task, bodies = get_task(task), _check_bodies(bodies)
    task.check_fit(bodies.shape[1:])
    params = jax.tree.map(np.asarray, params)
    if any(leaf.shape[:1] != bodies.shape[:1] for leaf in jax.tree.leaves(params)):
        raise InputError(
            f"params have shapes {jax.tree.map(np.shape, params)}."
            f" Give each a leading axis of {len(bodies)}, one entry for each body."
        )
    cut_mesh = None
    if connections is not None:
        if np.any(bodies != bodies[0]):
            raise InputError("connections describe one body. Give copies of it, or leave them out.")
        with use_precision(precision):
            cut_mesh = episode.cut_links_mesh(task, check_body(bodies[0], connections), connections)
    constants = evogym_physics_constants() if constants is None else constants
    backend = task.choose_backend(backend, constants).name
    size = _default_chunk_size(backend) if chunk_size is None else chunk_size
    steps = task.max_steps if max_steps is None else min(max_steps, task.max_steps)
    if min(size, steps) < 1:
        raise InputError(f"chunk_size is {size} and max_steps is {steps}. Both must be at least 1.")

    results = []
    with use_precision(precision):
        shared = jax.device_put(
            (
                cut_mesh,
                task.layouts,
                jax.random.key(0) if key is None else key,
                jax.tree.map(float, constants),
                np.int32(steps),
                np.inf if max_sink_depth is None else float(max_sink_depth),
            )
        )
        for start in range(0, len(bodies), size):
            result = _run_chunk(
                *jax.tree.map(partial(_padded, start=start, size=size), (bodies, params)),
                *shared,
                task=task,
                policy=policy,
                backend=backend,
                record_positions=record_positions,
            )
            # Actions are recorded even if unwanted, so that asking for them changes no result.
            results.append(
                jax.device_get(result if record_actions else result._replace(actions=None))
            )
    return jax.tree.map(lambda *chunks: np.concatenate(chunks)[: len(bodies)], *results)


@dataclass(frozen=True)
class _Playback:
    def start(self, params: Array) -> None:
        return None

    def act(self, params: Array, state: None, view: View, step: Array) -> tuple[None, Array]:
        return None, jax.lax.dynamic_index_in_dim(params, step, keepdims=False)


def evaluate_actions(
    task: str | Task, bodies: ArrayLike, actions: ArrayLike, **options: Any
) -> EpisodeResult:
    """Plays (N, T, H, W) actions, one for each cell, on (N, H, W) bodies.

    Actions are ignored where there is no actuator, and an episode whose actions run out ends as at
    its time limit. With a last axis of 2, each cell has a horizontal and a vertical action, which
    CONTRACTILE cells need. The options are those of `evaluate_policy`.
    """
    bodies, actions = _check_bodies(bodies), _as_numbers(actions, "the actions")
    count, height, width = bodies.shape
    step_shape = actions.shape[:1] + actions.shape[2:]
    if step_shape not in (bodies.shape, (*bodies.shape, 2)) or actions.shape[1] == 0:
        raise InputError(
            f"actions has shape {actions.shape}. For these bodies give"
            f" ({count}, T, {height}, {width}): one for each cell at each of T steps."
        )
    limit = options.pop("max_steps", None)
    steps = actions.shape[1] if limit is None else min(limit, actions.shape[1])
    return evaluate_policy(task, bodies, _Playback(), actions, max_steps=steps, **options)
