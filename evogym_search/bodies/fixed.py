"""One given body, for evolving a controller alone."""

import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep


class FixedBody:
    evolves = False

    def __init__(self, *, grid: tuple[int, int], robot: np.ndarray | None) -> None:
        if robot is None:
            raise ep.InputError("body=fixed needs a body. Name its file with robot=FILE.")
        self.grid = grid
        self.axes = 2 if ep.CONTRACTILE in robot else 1
        self._robot = robot

    def sample(self, key: Array) -> Array:
        return jnp.asarray(self._robot, jnp.int32)

    def mutate(self, key: Array, genome: Array) -> Array:
        return genome

    def decode(self, genome: Array) -> Array:
        return genome
