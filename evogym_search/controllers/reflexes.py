"""A rhythm that what the robot senses can change."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array

import evogym_physics as ep
from evogym_search.checks import check_flag, check_number
from evogym_search.controllers import senses
from evogym_search.controllers.base import Params, to_action
from evogym_search.controllers.oscillator import Oscillator
from evogym_search.genes import Choice, Genes, Real

_SHARPNESS = 3.0  # a reflex goes from off to fully on over a third of a unit of its sense
_TIME_ODDS = 0.25  # that a reflex watches the time, however many other senses there are


@dataclass(frozen=True, kw_only=True)
class Reflexes(Oscillator):
    """The oscillator, and a few reflexes. Each watches one of the task's senses, or the time.

    Past its `threshold`, on the `side` that it favours, a reflex adds a `wave` of its own to each
    cell's, and changes the `tempo`. That is enough to brace at a step, turn round or stop.
    """

    task: str | ep.Task  # whose observation it reads
    reflexes: int = 3
    initial_effect: float = 1.0  # of a reflex, where the oscillator's own swing is `gain`
    mirrors: bool = False  # whether the sign of the first sense swaps the actions of left and right

    def genes(self, shape: tuple[int, ...]) -> Genes:
        check_number("controller.reflexes", self.reflexes, 1, 100, whole=True)
        check_number("controller.initial_effect", self.initial_effect, 1e-6, 100)
        check_flag("controller.mirrors", self.mirrors)
        each, others = (self.reflexes,), senses.count_task_senses(ep.get_task(self.task))
        odds = (_TIME_ODDS, *[(1 - _TIME_ODDS) / others] * others) if others else (1.0,)
        effect = self.initial_effect
        return super().genes(shape) | {
            "sense": Choice(each, odds, rate=0.02),
            "threshold": Real(each, std=0.7, step=0.3, rate=0.1),
            "side": Real(each, step=0.5, rate=0.1),
            "tempo": Real(each, std=0.1 * effect, step=0.2, rate=0.1),
            # A constant, and the weights of the clock's sine and cosine.
            "wave": Real((*each, 3, *shape), std=effect, step=1.5, rate=self.mutation_rate / 4),
        }

    def start(self, params: Params) -> Any:
        return super().start(params), jnp.zeros_like(params["frequency"])

    def act(self, params: Params, state: Any, view: ep.View, step: Array) -> tuple[Any, Array]:
        ((sines, cosines), turn), task = state, ep.get_task(self.task)
        time = 2 * step / task.max_steps - 1
        sensed = jnp.concatenate([time[None], senses.task_senses(task, view)])[params["sense"]]
        on = jnp.clip(0.5 + _SHARPNESS * params["side"] * (sensed - params["threshold"]), 0, 1)
        own = jnp.stack([params["bias"], self.gain * cosines, self.gain * sines])
        waves = own + sum(on[k] * params["wave"][k] for k in range(self.reflexes))
        signal = waves[0] + jnp.sin(turn) * waves[1] + jnp.cos(turn) * waves[2]
        if self.mirrors:
            signal = jnp.where(params["side"][0] * sensed[0] > 0, signal[:, ::-1], signal)
        turn += self.repeat * params["frequency"] * (1 + (on * params["tempo"]).sum())
        return ((sines, cosines), turn), to_action(signal)
