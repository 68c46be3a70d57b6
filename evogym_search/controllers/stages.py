"""An open-loop rhythm that can change as the episode goes on."""

from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search import genes, trees
from evogym_search.checks import check_number
from evogym_search.controllers.base import Params, to_action
from evogym_search.controllers.oscillator import Oscillator, frequency_gene
from evogym_search.genes import Genes, Real, Values
from evogym_search.genes.dice import Rng
from evogym_search.genes.patches import Patches

_FIRST_SPREAD = 0.02  # so that a new robot's stages are all but alike
_PASSING_SHARE = 0.6  # of late mutations, those that last three stages at most
_FRESH_START_SHARE = 0.5  # those that first undo all later changes


@dataclass(frozen=True, kw_only=True)
class Stages(Oscillator):
    """The oscillator, with a shift of its tempo, phases and biases for each stage of the episode.

    A mutation of a late stage leaves all before it as it was. So a search can keep the way over
    one obstacle while it looks for a way over the next.
    """

    task: str | ep.Task  # for the length of an episode
    initial_frequency: float = 0.35
    stage_steps: int = 20

    @property
    def _count(self) -> int:
        return -(-ep.get_task(self.task).max_steps // self.stage_steps)

    def _shifts(self, shape: tuple[int, ...]) -> dict[str, Real]:
        """Of one stage."""
        return {
            "tempo_shift": Real(step=0.3, rate=0.6),
            "phase_shift": Real(shape, step=1.0, rate=self.mutation_rate),
            "bias_shift": Real(shape, step=1.5, rate=self.mutation_rate),
        }

    def genes(self, shape: tuple[int, ...]) -> Genes:
        check_number("controller.stage_steps", self.stage_steps, 1, whole=True)
        frequency = frequency_gene(self.initial_frequency, self.mutation_rate)
        # Slow strides suit stairs, and quick hops suit gaps.
        rhythm = super().genes(shape) | {"frequency": replace(frequency, std=frequency.mean / 2)}
        return rhythm | {
            name: Real((self._count, *shift.shape), std=_FIRST_SPREAD, step=0, rate=0)
            for name, shift in self._shifts(shape).items()
        }

    def mutate_from(self, rng: Rng, params: Values, steps: np.ndarray) -> Values:
        count, shape = len(steps), params["phase"].shape[1:]
        shifts: Genes = dict(self._shifts(shape))
        none = {name: np.zeros((count, *shift.shape)) for name, shift in shifts.items()}
        strength = genes.draw_strengths(rng, count)
        changes = trees.where(
            rng.random(count) < 0.5,
            Patches(shifts, (shape[0], shape[1])).mutate(rng, none, strength),
            genes.mutate(shifts, rng, none, strength),
        )
        since = np.arange(self._count) - steps[:, None] // self.stage_steps
        is_passing = rng.random((count, 1)) < _PASSING_SHARE
        is_fresh = rng.random((count, 1)) < _FRESH_START_SHARE
        is_changed = (since >= 0) & ~(is_passing & (since > rng.integers(3, size=(count, 1))))
        is_kept, mutants = ~(is_fresh & (since > 0)), dict(params)
        for name, change in changes.items():
            cells = (..., *[None] * (change.ndim - 1))
            mutants[name] = params[name] * is_kept[cells] + change[:, None] * is_changed[cells]
        return mutants

    def start(self, params: Params) -> Any:
        return jnp.zeros_like(params["frequency"])

    def act(self, params: Params, turn: Any, view: ep.View, step: Array) -> tuple[Any, Array]:
        stage = jnp.minimum(step // self.stage_steps, self._count - 1)
        wave = jnp.sin(turn + params["phase"] + params["phase_shift"][stage])
        turn += self.repeat * params["frequency"] * (1 + params["tempo_shift"][stage])
        return turn, to_action(self.gain * wave + params["bias"] + params["bias_shift"][stage])
