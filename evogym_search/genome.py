"""A robot's genome: {"body": ..., "controller": ...}."""

from dataclasses import dataclass
from typing import Any

import jax
from jax import Array

from evogym_search.bodies import BodyEncoding
from evogym_search.controllers import Controller

Genome = dict[str, Any]


@dataclass(frozen=True, eq=False)
class GenomeSpace:
    body: BodyEncoding
    controller: Controller

    def sample(self, key: Array) -> Genome:
        body_key, controller_key = jax.random.split(key)
        action_shape = self.body.grid if self.body.axes == 1 else (*self.body.grid, 2)
        return {
            "body": self.body.sample(body_key),
            "controller": self.controller.sample(controller_key, action_shape),
        }
