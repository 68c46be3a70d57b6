"""Body encodings: from a genome to a voxel grid."""

from typing import Any, Protocol

import numpy as np
from jax import Array

from evogym_search.bodies.direct import DirectBody
from evogym_search.bodies.fixed import FixedBody


class BodyEncoding(Protocol):
    """Pure functions of one genome. It is built with `grid` and `robot` (a body, or None)."""

    grid: tuple[int, int]  # (rows, columns)
    axes: int  # actions for each cell: 2 if its bodies may hold CONTRACTILE cells, else 1
    evolves: bool

    def sample(self, key: Array) -> Any: ...

    def mutate(self, key: Array, genome: Any) -> Any: ...

    def decode(self, genome: Any) -> Array:
        """A valid body: (H, W) voxel codes, top row first."""


def auto(*, grid: tuple[int, int], robot: np.ndarray | None, **direct: Any) -> BodyEncoding:
    """Keeps the user's robot if there is one, and otherwise evolves a direct grid."""
    if robot is not None:
        return FixedBody(grid=grid, robot=robot)
    return DirectBody(grid=grid, robot=None, **direct)
