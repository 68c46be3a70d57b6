"""Blocks with a piece cut out: arches, cups and hooks."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.bodies.grids import DirectBody
from evogym_search.genes import Choice, Genes, Values

SIDES = "below", "above", "left", "right"
_OPEN_ODDS = 0.3  # of no wall at one end of the hollow, against 1 for each thickness


def _odds(weights: Sequence[float]) -> tuple[float, ...]:
    return tuple(weight / sum(weights) for weight in weights)


class HollowBody(DirectBody):
    """A voxel for each cell, less a rectangle whose side, depth and two walls evolve.

    Legs, fingers and cups are the walls of a hollow. Cell by cell, a search fills it in, because a
    solid block is the quickest to get going.

    Args:
        hollow: the sides to which it may open, among below, above, left and right.
    """

    def __init__(self, *, hollow: Sequence[str] = SIDES, **shared: Any) -> None:
        super().__init__(**shared)
        is_list = isinstance(hollow, list | tuple)
        if not (is_list and hollow) or any(str(side) not in SIDES for side in hollow):
            raise ep.InputError(f"body.hollow is {hollow!r}. List some of {', '.join(SIDES)}.")
        self._sides = _odds([side in hollow for side in SIDES])

    def genes(self) -> Genes:
        rate, longest = self._cells.rate, max(*self.shape, 3)
        wall = Choice((), _odds([_OPEN_ODDS, *[1] * ((longest - 1) // 2)]), rate)
        return super().genes() | {
            "side": Choice((), self._sides, rate / 2),
            "first_wall": wall,
            "last_wall": wall,
            # Only a body that was given has a depth of 0.
            "depth": Choice((), _odds([0, *[1] * (longest - 2)]), rate),
        }

    def scores(self, genome: dict[str, Array]) -> Array:
        (height, width), (rows, columns) = self.shape, np.indices(self.shape)
        inward = jnp.stack([height - 1 - rows, rows, columns, width - 1 - columns])[genome["side"]]
        is_upright = genome["side"] < 2
        along, length = jnp.where(is_upright, columns, rows), jnp.where(is_upright, width, height)
        is_cut = (
            (inward < genome["depth"])
            & (along >= genome["first_wall"])
            & (along < length - genome["last_wall"])
        )
        return jax.nn.one_hot(jnp.where(is_cut, 0, genome["cells"]), len(self.codes))

    def from_choices(self, choices: np.ndarray) -> Values:
        ones = np.ones(len(choices), np.int32)
        side = ones * np.int32(np.argmax(self._sides))
        cut = {"side": side, "first_wall": ones, "last_wall": ones, "depth": 0 * ones}
        return super().from_choices(choices) | cut
