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
from evogym_physics.engine.batching import any_in_batch
from evogym_physics.forking import refuse_if_forked
from evogym_physics.gym.packing import Form, Packed, pack
from evogym_physics.precision import choose_precision
from evogym_physics.tasks import episode
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import Progress, Setting, Status
from evogym_physics.tasks.layouts import Layout
from evogym_physics.tasks.observations import observe
from evogym_physics.threads import start_jax_for_stepping
from evogym_physics.types import Motion

# In place of the seed with which a member starts anew:
CARRY_ON = -1  # it takes a step
HOLD = -2  # it stays as it is, and earns 0
SEED_COUNT = NO_LIMIT = 2**31 - 1

Carried = list[Array]  # the members' Motion and Progress, packed


class _Start(NamedTuple):
    setting: Packed  # but for the prepared plan
    prepared: Any  # apart, since the kernel would be handed copies of slices
    carried: Packed
    world_index: Array
    observation_mask: Array


@partial(jax.jit, static_argnames=("task", "backend", "grid"))
def _prepare(
    robots: Mesh,
    seeds: Array,
    layouts: Layout,
    constants: Any,
    task: Task,
    backend: str,
    grid: tuple[int, ...],
) -> _Start:
    """Each member in the world that its seed draws."""

    def prepare(robot: Mesh, seed: Array) -> _Start:
        world_index, memory = task.draw(jax.random.key(seed))
        layout = episode.pick(layouts, world_index)
        setting = episode.make_setting(robot, layout, constants, backend, grid)
        start = episode.begin(setting, memory)
        _, mask = observe(task.observation, episode.view_of(setting, *start))
        tables = pack(setting._replace(plan=setting.plan._replace(prepared=None)))
        return _Start(tables, setting.plan.prepared, pack(start), world_index, mask)

    return jax.vmap(prepare)(robots, seeds)


def _step_member(
    task: Task,
    limit: Array,
    setting: Setting,
    before: tuple[Motion, Progress],
    actions: Array,
    seed: Array,
) -> tuple[Carried, Array]:
    motion, progress = before
    steps = seed == CARRY_ON
    status = jnp.where(steps, progress.status, jnp.int32(Status.TIME_LIMIT))  # so it idles
    goals = episode.goals_for(setting, actions)
    motion, moved, reward = episode.advance(
        task, setting, motion, progress._replace(status=status), goals, limit
    )
    after = motion, moved._replace(status=jnp.where(steps, moved.status, progress.status))
    memory = jax.lax.cond(  # a draw can take longer than the physics
        any_in_batch(seed >= 0), lambda: task.draw(jax.random.key(seed))[1], lambda: progress.memory
    )
    start = episode.begin(setting, memory)
    motion, progress = jax.tree.map(partial(jnp.where, seed >= 0), start, after)
    observation, _ = observe(task.observation, episode.view_of(setting, motion, progress))
    measures = jnp.array([reward, progress.status, progress.steps >= limit], observation.dtype)
    return pack((motion, progress)).buffers, jnp.concatenate([observation, measures])


@lru_cache(maxsize=64)
def _compiled_step(
    task: Task, setting_form: Form, carried_form: Form
) -> Callable[..., tuple[Carried, Array]]:
    def step(limit: Array, tables: Any, prepared: Any, carried: Carried, *orders: Array) -> Any:
        setting = setting_form.unpack(tables)
        setting = setting._replace(plan=setting.plan._replace(prepared=prepared))
        return _step_member(task, limit, setting, carried_form.unpack(carried), *orders)

    return jax.jit(jax.vmap(step, in_axes=(None, 0, 0, 0, 0, 0)))


class Simulation:
    """One episode for each of the (N, H, W) bodies, which the caller has checked.

    Attributes:
        observation_mask: (N, padded size) bool, the entries that are EvoGym's.
        carried: the present moment. It never changes in place, so it can be kept for `motion`.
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
        start_jax_for_stepping()
        task.check_fit(bodies.shape[1:])
        self._task = task
        constants = evogym_physics_constants() if constants is None else constants
        self.backend = task.choose_backend(backend, constants).name
        self.precision = choose_precision(precision)
        self._is_float64 = self.precision == "float64"
        self._seeds = np.zeros(len(bodies), np.int32)
        self._grid = bodies[0].shape
        self._render_infos: dict[int, RenderInfo] = {}
        with jax.enable_x64(self._is_float64):
            cut_mesh = episode.cut_links_mesh(task, bodies[0], connections)
            robots = jax.device_get([cut_mesh or episode.robot_mesh(task, body) for body in bodies])
            self._robots = jax.tree.map(lambda *tables: np.stack(tables), *robots)
            self._limit, self._layouts, self._constants = jax.device_put(
                (np.int32(limit), task.layouts, jax.tree.map(float, constants))
            )
            self._all_carry_on = jax.device_put(np.full(len(bodies), CARRY_ON, np.int32))
            self._enter_worlds()
        self.carried: Carried = self._start.carried.buffers
        self.observation_mask = np.asarray(self._start.observation_mask)

    def _enter_worlds(self) -> None:
        self._start: _Start = _prepare(
            self._robots,
            self._seeds,
            self._layouts,
            self._constants,
            self._task,
            self.backend,
            self._grid,
        )
        setting, prepared, carried, *_ = self._start
        step = _compiled_step(self._task, setting.form, carried.form)
        self._step = partial(step, self._limit, setting.buffers, prepared)
        self._render_infos.clear()

    def step(self, cell_actions: np.ndarray, seeds: np.ndarray | None = None) -> np.ndarray:
        """A row for each member: its padded observation, reward, status, and 1 if time is up.

        Args:
            cell_actions: (N, slots).
            seeds: (N,) int32: a seed to start anew with, CARRY_ON or HOLD. By default all step.
        """
        refuse_if_forked()
        with jax.enable_x64(self._is_float64):
            if seeds is not None and len(self._task.worlds) > 1:
                self._seeds = np.where(seeds < 0, self._seeds, seeds)
                self._enter_worlds()
            orders = self._all_carry_on if seeds is None else seeds
            self.carried, rows = self._step(self.carried, cell_actions, orders)
        return np.asarray(rows, np.float64)

    def motion(self, carried: Carried) -> Motion:
        """Of NumPy arrays, (N, P, 2)."""
        refuse_if_forked()
        return self._start.carried.form.unpack(list(map(np.asarray, carried)))[0]

    def positions(self) -> np.ndarray:
        """(N, P, 2), the moving points."""
        return np.array(self.motion(self.carried).positions)

    def world_index(self, member: int) -> int:
        refuse_if_forked()
        return int(np.asarray(self._start.world_index)[member])

    def render_info(self, member: int) -> RenderInfo:
        if member not in self._render_infos:
            template = self._task.templates[self.world_index(member)]
            robot = jax.tree.map(lambda table: table[member], self._robots)
            setting = self._start.setting.form.unpack(jax.device_get(self._start.setting.buffers))
            order = setting.robot_order[member]
            points = order[setting.plan.state.point_mask[member, order]]
            self._render_infos[member] = render_info(template, robot, points, self._task.item)
        return self._render_infos[member]
