"""Sensing controllers: networks with one hidden layer, and a clock among their inputs."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array

import evogym_physics as ep
from evogym_search.checks import check_number
from evogym_search.controllers import senses
from evogym_search.controllers.base import Controller, Params, to_action
from evogym_search.controllers.oscillator import frequency_gene
from evogym_search.genes import Genes, Real

_CLOCK_SENSES = 3  # sine, cosine, and the share of the episode that has passed


@dataclass(frozen=True, kw_only=True)
class _Mlp(Controller):
    task: str | ep.Task  # whose observation it reads
    hidden: int = 16
    repeat: int = 3
    initial_frequency: float = 0.45
    mutation_rate: float = 0.1  # the odds that a mutation changes each weight
    mutation_std: float = 0.7  # by how much, as a share of the weights' first spread

    def _weights(self, shape: tuple[int, ...], std: float) -> Real:
        return Real(shape, std=std, step=self.mutation_std * std, rate=self.mutation_rate)

    def _common_genes(self, output_shape: tuple[int, ...]) -> Genes:
        check_number("controller.hidden", self.hidden, 1, 4096, whole=True)
        check_number("controller.mutation_rate", self.mutation_rate, 0, 1)
        check_number("controller.mutation_std", self.mutation_std)
        blocks = senses.count_task_senses(ep.get_task(self.task))
        return {
            "frequency": frequency_gene(self.initial_frequency, 0.2),
            # The clock starts out loud, so that the first generation already moves.
            "clock": self._weights((_CLOCK_SENSES, self.hidden), 1.0),
            "task": self._weights((blocks, self.hidden), 0.5 * max(blocks, 1) ** -0.5),
            "hidden_bias": self._weights((self.hidden,), 0.3),
            "output": self._weights((*output_shape, self.hidden), 4 * self.hidden**-0.5),
            "output_bias": self._weights(output_shape, 0.3),
        }

    def _hidden(self, params: Params, from_body: Array, view: ep.View, step: Array) -> Array:
        task, turn = ep.get_task(self.task), params["frequency"] * step
        clock = jnp.stack([jnp.sin(turn), jnp.cos(turn), step / task.max_steps - 0.5])
        shared = clock @ params["clock"] + senses.task_senses(task, view) @ params["task"]
        return jax.nn.soft_sign(from_body + shared + params["hidden_bias"])  # cheaper than tanh


@dataclass(frozen=True, kw_only=True)
class SharedMlp(_Mlp):
    """One network that every voxel runs (Mertan and Cheney 2023), so it survives body mutations.

    A voxel senses the type, width, height, velocity and contact of itself and its four neighbours,
    its place in the grid, a clock, and the task's own blocks.
    """

    def genes(self, shape: tuple[int, ...]) -> Genes:
        inputs = senses.NEIGHBOURHOOD_SENSES
        body = self._weights((inputs, self.hidden), 1.5 * inputs**-0.5)
        return self._common_genes(shape[2:]) | {"body": body}

    def act(self, params: Params, state: None, view: ep.View, step: Array) -> tuple[None, Array]:
        from_body = senses.neighbourhood_senses(view) @ params["body"]
        hidden = self._hidden(params, from_body, view, step)
        return None, to_action(hidden @ params["output"].T + params["output_bias"])


@dataclass(frozen=True, kw_only=True)
class GlobalMlp(_Mlp):
    """One network from the task's padded observation and a clock to every cell's action."""

    def genes(self, shape: tuple[int, ...]) -> Genes:
        inputs = 2 * senses.count_points(shape)
        body = self._weights((inputs, self.hidden), inputs**-0.5)
        return self._common_genes(shape) | {"body": body}

    def act(self, params: Params, state: None, view: ep.View, step: Array) -> tuple[None, Array]:
        from_body = senses.shape_senses(view) @ params["body"]
        hidden = self._hidden(params, from_body, view, step)
        return None, to_action(params["output"] @ hidden + params["output_bias"])
