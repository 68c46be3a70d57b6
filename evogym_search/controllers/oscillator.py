"""An open-loop rhythm: one frequency, and a phase and a bias for each voxel."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array

import evogym_physics as ep
from evogym_search.checks import check_number

Params = dict[str, Array]

_MIDDLE = (ep.constants.LOWEST_ACTION + ep.constants.HIGHEST_ACTION) / 2
_SWING = ep.constants.HIGHEST_ACTION - _MIDDLE


@dataclass(frozen=True, kw_only=True)
class Oscillator:
    """action = 1.1 + 0.5 · clip(gain · sin(frequency · step + phase) + bias, ±1)

    The parameters are `frequency` (radians a step), and `phase` and `bias` on the body's grid.
    """

    gain: float = 2.0  # above 1, the wave dwells at both ends of the range
    initial_frequency: float = 0.45
    mutation_rate: float = 0.2  # the odds that a mutation changes each parameter
    phase_std: float = 0.7
    bias_std: float = 0.4
    frequency_std: float = 0.15  # of its logarithm

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_number(f"controller.{name}", value, 0, 1 if name == "mutation_rate" else 100)

    def sample(self, key: Array, action_shape: tuple[int, ...]) -> Params:
        frequency_key, phase_key = jax.random.split(key)
        spread = jnp.exp(2 * self.frequency_std * jax.random.normal(frequency_key))
        return {
            "frequency": self.initial_frequency * spread,
            "phase": jax.random.uniform(phase_key, action_shape, maxval=2 * jnp.pi),
            "bias": jnp.zeros(action_shape),
        }

    def mutate(self, key: Array, params: Params) -> Params:
        keys = iter(jax.random.split(key, 6))

        def noise(name: str, std: float) -> Array:
            is_changed = jax.random.bernoulli(next(keys), self.mutation_rate, params[name].shape)
            return is_changed * std * jax.random.normal(next(keys), params[name].shape)

        return {
            "frequency": params["frequency"] * jnp.exp(noise("frequency", self.frequency_std)),
            "phase": params["phase"] + noise("phase", self.phase_std),
            "bias": params["bias"] + noise("bias", self.bias_std),
        }

    def start(self, params: Params) -> None:
        return None

    def act(self, params: Params, state: None, view: ep.View, step: Array) -> tuple[None, Array]:
        wave = self.gain * jnp.sin(params["frequency"] * step + params["phase"]) + params["bias"]
        return None, _MIDDLE + _SWING * jnp.clip(wave, -1, 1)
