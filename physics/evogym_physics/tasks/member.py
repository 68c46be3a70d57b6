"""One robot of a batch. Every episode, of whatever front door, begins and steps here."""

from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.engine.backend import step
from evogym_physics.engine.batching import any_in_batch
from evogym_physics.errors import InputError
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import EpisodeState, Limits, Setting, Status, goals_for, view_of
from evogym_physics.tasks.observations import observe
from evogym_physics.tasks.staging import Stage, setting_for
from evogym_physics.tasks.tracing import explain_tracing
from evogym_physics.tasks.view import View
from evogym_physics.types import Motion

INSTABILITY_PENALTY = -3.0  # as in EvoGym, where a NaN action costs the same

_Draw = tuple[Any, Array | None, Setting | None]  # a state's memory, shift and setting


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Member:
    task: Task = field(metadata={"static": True})
    limits: Limits
    jitter: Array | None
    setting: Setting | None  # None if each episode draws its world ...
    unplaced: tuple[Stage, Array] | None  # ... and puts this body into it

    @staticmethod
    def on(stage: Stage, body: Array, world_index: Array | int | None) -> "Member":
        """In that world of the task's for good, or with None in one that each episode draws."""
        if world_index is None and stage.world_count > 1:
            return Member(stage.task, stage.limits, stage.jitter, None, (stage, body))
        setting = setting_for(stage, body, 0 if world_index is None else world_index)
        return Member(stage.task, stage.limits, stage.jitter, setting, None)

    def begin(self, key: Array) -> EpisodeState:
        return self._begin(*self._draw(key))

    def restart(self, key: Array, state: EpisodeState, is_due: Array) -> EpisodeState:
        kept = state.memory, state.shift, state.setting
        drawn = jax.lax.cond(  # a draw can take longer than the physics
            any_in_batch(is_due), lambda: _select(is_due, self._draw(key), kept), lambda: kept
        )
        return _select(is_due, self._begin(*drawn), state._replace(setting=drawn[-1]))

    @explain_tracing()
    def advance(
        self, state: EpisodeState, actions: Array, forces: Array | None = None
    ) -> tuple[EpisodeState, Array]:
        """One control step and its reward. An episode that has ended is frozen, and earns 0."""
        setting = self._setting(state.shift, state.setting)
        is_running, goals = ~state.done, goals_for(setting, actions)
        moved, report = step(setting.plan, state.motion, goals, is_running, external_forces=forces)
        is_dropped = report.unstable | report.non_finite | report.overflow

        updated = state._replace(
            motion=moved,
            steps=state.steps + 1,
            sink_depth=jnp.maximum(state.sink_depth, report.sink_depth),
            touching=report.touching,
        )
        if self.task.memory is not None:
            memory = self.task.memory.update(view_of(setting, updated))
            updated = updated._replace(memory=_select(is_dropped, state.memory, memory))
        after = view_of(setting, updated)
        reward, has_ended, finished = _earned(self.task, view_of(setting, state), after)

        status = jnp.int32(Status.RUNNING)
        for holds, outcome in (  # later entries win
            (updated.steps >= self.limits.steps, Status.TIME_LIMIT),
            (has_ended, Status.END_RULE),
            (updated.sink_depth > self.limits.sink_depth, Status.SUNK),
            (report.unstable, Status.UNSTABLE),
            (report.overflow, Status.BUFFER_FULL),
            (report.non_finite, Status.NON_FINITE),
            (~is_dropped & ~jnp.isfinite(reward), Status.NON_FINITE),
        ):
            status = jnp.where(holds, jnp.int32(outcome), status)
        reward = jnp.where(is_dropped, INSTABILITY_PENALTY, reward)
        reward = jnp.where(status == Status.BUFFER_FULL, jnp.nan, reward)
        updated = updated._replace(status=status, finished=finished & (status == Status.END_RULE))
        motion = _select(is_dropped, state.motion, moved)
        reward = jnp.where(is_running, reward, 0).astype(motion.positions.dtype)
        return _select(is_running, updated, state)._replace(motion=motion), reward

    def view(self, state: EpisodeState) -> View:
        return view_of(self._setting(state.shift, state.setting), state)

    @explain_tracing()
    def observe(self, state: EpisodeState) -> Array:
        return observe(self.task.observation, self.view(state))[0]

    @explain_tracing()
    def observation_mask(self) -> Array:
        return observe(self.task.observation, self.view(self.begin(jax.random.key(0))))[1]

    def _draw(self, key: Array) -> _Draw:
        (world_index, memory), shift = self.task.draw(key), None
        if self.jitter is not None:  # the task's draw has used the key's first two offspring
            shares = jax.random.uniform(jax.random.fold_in(key, 2), (2,), minval=np.array([-1, 0]))
            shift = self.jitter * shares
        return memory, shift, self.unplaced and setting_for(*self.unplaced, world_index)

    def _begin(self, memory: Any, shift: Array | None, drawn: Setting | None) -> EpisodeState:
        setting = self._setting(shift, drawn)
        state = setting.plan.state
        return EpisodeState(
            motion=Motion.of(state, setting.plan.constants),
            steps=jnp.int32(0),
            status=jnp.int32(jnp.where(setting.is_valid, Status.RUNNING, Status.INVALID_BODY)),
            finished=jnp.array(False),
            sink_depth=jnp.zeros((), state.positions.dtype),
            memory=memory,
            touching=jnp.zeros_like(state.point_mask),
            shift=shift,
            setting=drawn,
        )

    def _setting(self, shift: Array | None, drawn: Setting | None) -> Setting:
        setting = self.setting or drawn
        assert setting is not None
        if shift is None:
            return setting
        state = setting.plan.state
        state = state._replace(positions=state.positions.at[: len(setting.robot_order)].add(shift))
        return setting._replace(plan=setting.plan._replace(state=state))


def _earned(task: Task, before: View, after: View) -> tuple[Array, Array, Array]:
    """A step's reward, whether an end rule holds, and whether one that marks a finish does."""
    reward = task.reward(before, after)
    has_ended = finished = jnp.array(False)
    for rule in task.end_rules:
        holds = rule.holds(after)
        reward += rule.amount * holds
        has_ended |= holds
        finished |= holds & (rule.amount > 0)
    if jnp.shape(reward) != ():
        raise InputError(
            f"the reward of task {task.id!r} has shape {jnp.shape(reward)}."
            " Return one number from it, and one truth value from each end rule."
        )
    return reward, has_ended, finished


def _select(condition: Array, if_true: Any, if_false: Any) -> Any:
    """What both hold, such as a drawn world's tables, is passed on without a copy."""
    return jax.tree.map(lambda a, b: a if a is b else jnp.where(condition, a, b), if_true, if_false)
