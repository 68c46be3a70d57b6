"""One robot of a batch. Every episode, of whatever front door, begins and steps here."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.engine.batching import any_in_batch
from evogym_physics.tasks import episode
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import EpisodeState, Limits, Setting
from evogym_physics.tasks.observations import observe
from evogym_physics.tasks.staging import Stage, setting_for
from evogym_physics.tasks.view import View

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
        memory, shift, setting = jax.lax.cond(  # a draw can take longer than the physics
            any_in_batch(is_due),
            lambda: episode.select(is_due, self._draw(key), kept),
            lambda: kept,
        )
        states = self._begin(memory, shift, setting), state
        state = episode.select(is_due, *(each._replace(setting=None) for each in states))
        return state._replace(setting=setting)

    def advance(
        self, state: EpisodeState, actions: Array, external_forces: Array | None = None
    ) -> tuple[EpisodeState, Array]:
        """The next state and the reward, from actions for each cell or for each axis of each."""
        setting = self._setting(state.shift, state.setting)
        advance = partial(episode.advance, self.task, setting, self.limits)
        moved, reward = advance(state._replace(setting=None), actions, external_forces)
        return moved._replace(setting=state.setting), reward

    def view(self, state: EpisodeState) -> View:
        return episode.view_of(self._setting(state.shift, state.setting), state)

    def observe(self, state: EpisodeState) -> Array:
        return observe(self.task.observation, self.view(state))[0]

    def observation_mask(self) -> Array:
        return observe(self.task.observation, self.view(self.begin(jax.random.key(0))))[1]

    def _draw(self, key: Array) -> _Draw:
        (world_index, memory), shift = self.task.draw(key), None
        if self.jitter is not None:  # the task's draw has used the key's first two offspring
            lowest = jnp.array([-1.0, 0.0])
            shift = self.jitter * jax.random.uniform(
                jax.random.fold_in(key, 2), (2,), minval=lowest
            )
        return memory, shift, self.unplaced and setting_for(*self.unplaced, world_index)

    def _begin(self, memory: Any, shift: Array | None, drawn: Setting | None) -> EpisodeState:
        return episode.begin(self._setting(shift, drawn), memory)._replace(
            shift=shift, setting=drawn
        )

    def _setting(self, shift: Array | None, drawn: Setting | None) -> Setting:
        setting = self.setting or drawn
        assert setting is not None
        if shift is None:
            return setting
        state = setting.plan.state
        state = state._replace(positions=state.positions.at[: len(setting.robot_order)].add(shift))
        return setting._replace(plan=setting.plan._replace(state=state))
