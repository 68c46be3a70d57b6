"""A batch of episodes that is stepped from Python: NumPy in, one jitted call, NumPy out.

The call works on padded arrays, so all bodies of one shape share its compilation.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from evogym_physics.build.mesh import Mesh
from evogym_physics.build.render_info import RenderInfo, render_info
from evogym_physics.constants import PhysicsConstants, evogym_physics_constants
from evogym_physics.precision import choose_precision
from evogym_physics.tasks import episode
from evogym_physics.tasks.definition import Layout, Task
from evogym_physics.tasks.episode import Progress, Setting, Status
from evogym_physics.tasks.observations import observe
from evogym_physics.types import FrictionMemory, Motion

CARRY_ON = -1  # in place of a seed: this member takes a step, and does not start anew
SEED_COUNT = NO_LIMIT = 2**31 - 1


class Outcome(NamedTuple):
    observations: np.ndarray  # (N, padded size)
    rewards: np.ndarray  # (N,)
    statuses: np.ndarray  # (N,)
    terminated: np.ndarray  # (N,) bool
    truncated: np.ndarray  # (N,) bool


class _Carried(NamedTuple):
    """Motion and Progress in few arrays, since each one that crosses into Python takes time."""

    motion: Array  # (3, P, 2)
    friction: FrictionMemory | None
    counts: Array  # (2,) int: steps, status
    memory: Any

    @staticmethod
    def of(motion: Motion, progress: Progress) -> "_Carried":
        counts = jnp.stack([progress.steps, progress.status])
        return _Carried(jnp.stack(motion[:3]), motion.friction, counts, progress.memory)


@partial(jax.jit, static_argnames=("task", "backend"))
def _prepare(
    robots: Mesh, seeds: Array, layouts: Layout, constants: Any, task: Task, backend: str
) -> tuple[Setting, Array, _Carried, Array]:
    """Each member's setting in the world that its seed draws, its index, start and mask."""

    def prepare(robot: Mesh, seed: Array) -> tuple[Setting, Array, _Carried, Array]:
        world_index, memory = task.draw(jax.random.key(seed))
        layout = episode.pick(layouts, world_index)
        setting = episode.make_setting(robot, layout, constants, backend)
        start = episode.begin(setting, memory)
        _, mask = observe(task.observation, episode.view_of(setting, *start))
        return setting, world_index, _Carried.of(*start), mask

    return jax.vmap(prepare)(robots, seeds)


def _step_member(
    task: Task, limit: Array, setting: Setting, carried: _Carried, actions: Array, seed: Array
) -> tuple[_Carried, Array]:
    restarts = seed != CARRY_ON
    start = episode.begin(setting, task.draw(jax.random.key(seed))[1])
    steps, status = carried.counts
    status = jnp.where(restarts, jnp.int32(Status.TIME_LIMIT), status)  # so it idles, and earns 0
    progress = start[1]._replace(steps=steps, status=status, memory=carried.memory)
    positions, velocities, velocities_true = carried.motion
    motion = Motion(positions, velocities, velocities_true, carried.friction)
    goals = episode.goals_for(setting, actions)
    *moved, reward = episode.advance(task, setting, motion, progress, goals, limit)
    motion, progress = jax.tree.map(partial(jnp.where, restarts), start, tuple(moved))
    observation, _ = observe(task.observation, episode.view_of(setting, motion, progress))
    measures = jnp.array([reward, progress.status, progress.steps >= limit], observation.dtype)
    return _Carried.of(motion, progress), jnp.concatenate([observation, measures])


@lru_cache(maxsize=64)
def _compiled_step(task: Task, structure: Any) -> Callable[..., tuple[_Carried, Array]]:
    """It takes the settings as a flat list: flattening them anew would add a tenth to a step."""

    def step(limit: Array, tables: list[Array], *members: Any) -> tuple[_Carried, Array]:
        return jax.vmap(partial(_step_member, task, limit))(structure.unflatten(tables), *members)

    return jax.jit(step)


class Simulation:
    """One episode for each of the (N, H, W) bodies, which the caller has checked.

    Attributes:
        observation_mask: (N, padded size) bool, the entries that are EvoGym's.
    """

    def __init__(
        self,
        task: Task,
        bodies: np.ndarray,
        connections: ArrayLike | None,
        limit: int,
        constants: PhysicsConstants | None,
        precision: str,
        backend: str,
    ) -> None:
        task.check_fit(bodies.shape[1:])
        self._task = task
        constants = evogym_physics_constants() if constants is None else constants
        self.backend = task.choose_backend(backend, constants).name
        self.precision = choose_precision(precision)
        self._is_float64 = self.precision == "float64"
        self._seeds = np.zeros(len(bodies), np.int32)
        self._render_infos: dict[int, RenderInfo] = {}
        with jax.enable_x64(self._is_float64):
            cut_mesh = episode.cut_links_mesh(task, bodies[0], connections)
            robots = jax.device_get([cut_mesh or episode.robot_mesh(task, body) for body in bodies])
            self._robots = jax.tree.map(lambda *tables: np.stack(tables), *robots)
            self._limit, self._layouts, self._constants = jax.device_put(
                (np.int32(limit), task.layouts, jax.tree.map(float, constants))
            )
            self._carried, mask = self._enter_worlds()
        self.observation_mask = np.asarray(mask)

    def _enter_worlds(self) -> tuple[_Carried, Array]:
        self._settings, self._world_indices, carried, mask = _prepare(
            self._robots, self._seeds, self._layouts, self._constants, self._task, self.backend
        )
        self._tables, structure = jax.tree.flatten(self._settings)
        self._step = _compiled_step(self._task, structure)
        self._render_infos.clear()
        return carried, mask

    def step(self, cell_actions: np.ndarray, seeds: np.ndarray) -> Outcome:
        """Actions are (N, slots). Seeds are (N,) int32: a member with one starts anew instead."""
        with jax.enable_x64(self._is_float64):
            if len(self._task.worlds) > 1 and (seeds != CARRY_ON).any():
                self._seeds = np.where(seeds == CARRY_ON, self._seeds, seeds)
                self._enter_worlds()
            self._carried, packed = self._step(
                self._limit, self._tables, self._carried, cell_actions, seeds
            )
        rows = np.array(packed, np.float64)
        statuses = rows[:, -2].astype(int)
        terminated = statuses > Status.TIME_LIMIT.value
        return Outcome(rows[:, :-3], rows[:, -3], statuses, terminated, rows[:, -1] > 0)

    def positions(self) -> np.ndarray:
        """(N, P, 2), the moving points."""
        return np.array(self._carried.motion)[:, 0]

    def render_info(self, member: int) -> RenderInfo:
        if member not in self._render_infos:
            template = self._task.templates[np.asarray(self._world_indices)[member]]
            robot = jax.tree.map(lambda table: table[member], self._robots)
            order = np.asarray(self._settings.robot_order)[member]
            points = order[np.asarray(self._settings.plan.state.point_mask)[member, order]]
            self._render_infos[member] = render_info(template, robot, points, self._task.item)
        return self._render_infos[member]
