"""A batch of episodes that is stepped from Python: NumPy in, one jitted call, NumPy out.

The call works on padded arrays, so all bodies of one shape share its compilation.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.build.render_info import RenderInfo, render_info
from evogym_physics.forking import refuse_if_forked
from evogym_physics.gym.packing import Form, Packed, pack
from evogym_physics.tasks import episode
from evogym_physics.tasks.batch import batch_on
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import EpisodeState, Status
from evogym_physics.tasks.member import Member
from evogym_physics.tasks.staging import Stage, stage_for
from evogym_physics.threads import start_jax_for_stepping
from evogym_physics.types import Motion

# In place of the seed with which a member starts anew:
CARRY_ON = -1  # it takes a step
HOLD = -2  # it stays as it is, and earns 0
SEED_COUNT = 2**31 - 1

Carried = list[Array]  # the members' EpisodeState, packed


@jax.jit
def _prepare(stage: Stage, bodies: Array, seeds: Array) -> tuple[Packed, Packed, Array]:
    """Members, first states and mask. Each stays in its seed's world, so no state holds tables."""
    keys = jax.vmap(jax.random.key)(seeds)
    batch = batch_on(stage, bodies, jax.vmap(stage.task.draw)(keys)[0])
    return pack(batch.members), pack(batch.reset(keys)[1]), batch.observation_mask


def _step_member(
    member: Member, state: EpisodeState, actions: Array, seed: Array
) -> tuple[EpisodeState, Array]:
    steps = seed == CARRY_ON
    status = jnp.where(steps, state.status, jnp.int32(Status.TIME_LIMIT))  # so it idles
    moved, reward = member.advance(state._replace(status=status), actions)
    state = moved._replace(status=jnp.where(steps, moved.status, state.status))
    state = member.restart(jax.random.key(seed), state, seed >= 0)
    measures = jnp.array([reward, state.status, state.steps >= member.limits.steps], reward.dtype)
    return state, jnp.concatenate([member.observe(state), measures])


@lru_cache(maxsize=64)
def _compiled_step(members: Form, states: Form) -> Callable[..., tuple[Carried, Array]]:
    def step(tables: list[Array], carried: Carried, *orders: Array) -> tuple[Carried, Array]:
        state, rows = members.unpack(tables).map(_step_member, states.unpack(carried), *orders)
        return pack(state).buffers, rows

    return jax.jit(step)


def _on_host(form: Form, buffers: list[Array]) -> Any:
    refuse_if_forked()
    return form.unpack(list(map(np.asarray, buffers)))


class Simulation:
    """One episode for each of the (N, H, W) bodies, which the caller has checked.

    The options are those of `stage_for`.

    Attributes:
        observation_mask: (N, padded size) bool, the entries that are EvoGym's.
        carried: the present moment. It never changes in place, so it can be kept for `motion`.
    """

    def __init__(self, task: Task, bodies: np.ndarray, **options: Any) -> None:
        start_jax_for_stepping()
        self._stage, self._bodies = stage_for(task, bodies, **options), bodies
        self.backend, self.precision = self._stage.backend, self._stage.precision
        self._is_float64 = self.precision == "float64"
        self._seeds = np.zeros(len(bodies), np.int32)
        self._all_carry_on = jax.device_put(np.full(len(bodies), CARRY_ON, np.int32))
        with jax.enable_x64(self._is_float64):
            self._members, start, mask = _prepare(self._stage, bodies, self._seeds)
        self.carried, self._state_form = start.buffers, start.form
        self.observation_mask = np.asarray(mask)
        self._step = _compiled_step(self._members.form, start.form)
        self._render_infos: dict[int, RenderInfo] = {}

    def step(self, cell_actions: np.ndarray, seeds: np.ndarray | None = None) -> np.ndarray:
        """A row for each member: its padded observation, reward, status, and 1 if time is up.

        Args:
            cell_actions: (N, slots).
            seeds: (N,) int32: a seed to start anew with, CARRY_ON or HOLD. By default all step.
        """
        refuse_if_forked()
        with jax.enable_x64(self._is_float64):
            if seeds is not None and self._stage.world_count > 1:
                self._seeds = np.where(seeds < 0, self._seeds, seeds)
                self._members, *_ = _prepare(self._stage, self._bodies, self._seeds)
                self._render_infos.clear()
            orders = self._all_carry_on if seeds is None else seeds
            tables = self._members.buffers
            self.carried, rows = self._step(tables, self.carried, cell_actions, orders)
        return np.asarray(rows, np.float64)

    def motion(self, carried: Carried) -> Motion:
        """Of NumPy arrays, (N, P, 2)."""
        return _on_host(self._state_form, carried).motion

    def positions(self) -> np.ndarray:
        """(N, P, 2), the moving points."""
        return np.array(self.motion(self.carried).positions)

    def world_index(self, member: int) -> int:
        return int(self._setting(member).world_index) if self._stage.world_count > 1 else 0

    def render_info(self, member: int) -> RenderInfo:
        if member not in self._render_infos:
            task, setting = self._stage.task, self._setting(member)
            with jax.enable_x64(self._is_float64):
                robot = self._stage.cut_mesh or episode.robot_mesh(task, self._bodies[member])
            points = setting.robot_order[setting.plan.state.point_mask[setting.robot_order]]
            template, robot = task.templates[self.world_index(member)], jax.device_get(robot)
            self._render_infos[member] = render_info(template, robot, points, task.item)
        return self._render_infos[member]

    def _setting(self, member: int) -> Any:
        """A Setting of NumPy arrays."""
        return _on_host(self._members.form, self._members.buffers).at(member).setting
