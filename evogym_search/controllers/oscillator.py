"""An open-loop rhythm."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array

import evogym_physics as ep
from evogym_search.checks import check_number
from evogym_search.controllers.base import Controller, Params, to_action
from evogym_search.genes import Genes, Real


def frequency_gene(mean: float, rate: float) -> Real:
    """In radians a step."""
    check_number("controller.initial_frequency", mean, 1e-6, 100)
    return Real(mean=mean, std=0.3 * mean, step=0.15 * mean, rate=rate)


@dataclass(frozen=True, kw_only=True)
class Oscillator(Controller):
    """action = 1.1 + 0.5 · clip(gain · sin(frequency · step + phase) + bias, ±1)

    The parameters are one `frequency`, and `phase` and `bias` on the body's grid.
    """

    gain: float = 2.0  # above 1, the wave dwells at both ends of the range
    initial_frequency: float = 0.45
    mutation_rate: float = 0.2  # the odds that a mutation changes each parameter

    def genes(self, shape: tuple[int, ...]) -> Genes:
        check_number("controller.gain", self.gain)
        check_number("controller.mutation_rate", self.mutation_rate, 0, 1)
        return {
            "frequency": frequency_gene(self.initial_frequency, self.mutation_rate),
            "phase": Real(shape, std=2.0, step=1.0, rate=self.mutation_rate),
            "bias": Real(shape, std=0.4, step=0.6, rate=self.mutation_rate),
        }

    def start(self, params: Params) -> tuple[Array, Array]:
        return jnp.sin(params["phase"]), jnp.cos(params["phase"])

    def act(self, params: Params, state: Any, view: ep.View, step: Array) -> tuple[Any, Array]:
        # The sine of a sum, so that a step does not take a sine for each cell.
        (sines, cosines), turn = state, params["frequency"] * step
        wave = jnp.sin(turn) * cosines + jnp.cos(turn) * sines
        return state, to_action(self.gain * wave + params["bias"])
