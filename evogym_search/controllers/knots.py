"""One open-loop movement, for tasks such as jumping and throwing."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.checks import check_flag, check_number
from evogym_search.controllers.base import Controller, Params, to_action
from evogym_search.genes import Genes, Real

_FIRST_INTERVAL = 8.0  # steps; about a body's natural period


@dataclass(frozen=True, kw_only=True)
class Knots(Controller):
    """Holds its first pose, passes through the others along straight lines, and holds the last.

    The parameters are the `poses`, the `log_interval` between them, and when the middle of the
    movement falls: at a `moment`, as a share of the episode, plus a `delay` in steps.
    """

    task: str | ep.Task  # for the length of an episode
    knots: int = 6
    moment: float | None = None  # in place of an evolving one
    mutation_rate: float = 0.1  # the odds that a mutation changes each number of a pose
    symmetric: bool = False  # whether the right half of every pose mirrors the left

    def genes(self, shape: tuple[int, ...]) -> Genes:
        check_number("controller.knots", self.knots, 1, 1000, whole=True)
        check_number("controller.mutation_rate", self.mutation_rate, 0, 1)
        check_flag("controller.symmetric", self.symmetric)
        if self.moment is not None:
            check_number("controller.moment", self.moment, 0, 1)
        return {
            "poses": Real((self.knots, *shape), std=1.5, step=1.5, rate=self.mutation_rate),
            "log_interval": Real(std=0.5, step=0.2),
            "moment": Real(mean=0.5, std=0.4, step=0.2, rate=0.05),
            "delay": Real(std=10.0, step=6.0, rate=0.3),
        }

    def act(self, params: Params, state: None, view: ep.View, step: Array) -> tuple[None, Array]:
        last, steps = self.knots - 1, ep.get_task(self.task).max_steps
        interval = _FIRST_INTERVAL * jnp.exp(params["log_interval"])
        # The ends of the range put the whole movement just inside the episode.
        margin = jnp.minimum(interval * last, steps) / 2
        moment = jnp.clip(params["moment"], 0, 1) if self.moment is None else self.moment
        middle = margin + (steps - 2 * margin) * moment + params["delay"]
        place = jnp.clip((step - middle) / interval + last / 2, 0, last)
        weights = jnp.maximum(0, 1 - abs(place - jnp.arange(self.knots)))
        poses = params["poses"]
        pose = (weights.reshape(-1, *[1] * (poses.ndim - 1)) * poses).sum(axis=0)
        if self.symmetric:
            columns = np.arange(pose.shape[1])
            pose = pose[:, np.minimum(columns, columns[::-1])]
        return None, to_action(pose)
