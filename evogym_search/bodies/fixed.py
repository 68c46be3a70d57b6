"""One given body, for evolving a controller alone."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.bodies.encoding import BodyEncoding
from evogym_search.bodies.grids import DirectBody
from evogym_search.genes import Genes, Values


class FixedBody(BodyEncoding):
    """It has no genes."""

    def __init__(self, *, robot: np.ndarray | None, grid: Any = None) -> None:
        if robot is None:
            raise ep.InputError("body=fixed needs a body. Name its file with robot=FILE.")
        super().__init__(grid=robot.shape)
        self.codes = np.union1d(robot, ep.EMPTY)
        self._robot = robot

    def genes(self) -> Genes:
        return {}

    def encode(self, bodies: np.ndarray) -> Values:
        return {}

    def decode(self, genome: dict[str, Array]) -> Array:
        return jnp.asarray(self._robot, jnp.int32)


def auto(*, grid: tuple[int, int], robot: np.ndarray | None, **direct: Any) -> BodyEncoding:
    """Keeps the user's robot if there is one, and otherwise evolves a direct grid."""
    return DirectBody(grid=grid, **direct) if robot is None else FixedBody(robot=robot)
