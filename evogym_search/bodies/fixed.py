"""Given bodies, for evolving controllers alone."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.bodies.encoding import BodyEncoding
from evogym_search.bodies.grids import DirectBody
from evogym_search.bodies.hollow import HollowBody
from evogym_search.bodies.limbs import LimbBody
from evogym_search.genes import Choice, Genes, Values


class FixedBody(BodyEncoding):
    """It has no genes. `others` are further bodies that the same controllers will drive."""

    def __init__(self, *, robot: np.ndarray | None, grid: Any = None, others: Any = ()) -> None:
        if robot is None:
            raise ep.InputError("body=fixed needs a body. Name its file with robot=FILE.")
        super().__init__(grid=robot.shape)
        self.codes = np.union1d(robot, np.append(others, ep.EMPTY)).astype(np.int32)
        self._robot = robot

    def genes(self) -> Genes:
        return {}

    def encode(self, bodies: np.ndarray) -> Values:
        return {}

    def decode(self, genome: dict[str, Array]) -> Array:
        return jnp.asarray(self._robot, jnp.int32)


class GivenBodies(BodyEncoding):
    """A genome is one of these (N, H, W) bodies, cell for cell. Nothing is repaired."""

    def __init__(self, bodies: np.ndarray) -> None:
        super().__init__(grid=(bodies.shape[1], bodies.shape[2]))
        self.codes = np.arange(max(bodies.max(), ep.V_ACT) + 1, dtype=np.int32)

    def genes(self) -> Genes:
        return {"cells": Choice(self.shape, (1 / len(self.codes),) * len(self.codes), rate=0)}

    def decode(self, genome: dict[str, Array]) -> Array:
        return genome["cells"]


def auto(
    *, grid: tuple[int, int], robot: np.ndarray | None, limbs: int | None = None, **settings: Any
) -> BodyEncoding:
    """Keeps the user's robot if there is one. Else it evolves `limbs`, a `hollow`, or a grid."""
    if robot is not None:
        return FixedBody(robot=robot)
    if "hollow" in settings:
        return HollowBody(grid=grid, **settings)
    if limbs is None:
        return DirectBody(grid=grid, **settings)
    return LimbBody(grid=grid, limbs=limbs, **settings)
