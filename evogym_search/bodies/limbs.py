"""Stick figures."""

from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.bodies.encoding import BodyEncoding
from evogym_search.checks import check_number
from evogym_search.genes import Choice, Genes, Values

_USUAL = 0.7  # the odds that a limb reaches the grid's edge, and that it is of its own actuator
_UNTOUCHED = 0.94  # the odds that a cell is as the limbs leave it


def _odds(first: float, others: int) -> tuple[float, ...]:
    return (first, *[(1 - first) / others] * others) if others else (1.0,)


class LimbBody(BodyEncoding):
    """A few straight limbs on an empty grid, most of them actuators that work along their length.

    Bodies that grip, reach or fling are thin, and drawing cell by cell hardly ever makes one. Later
    limbs lie over earlier ones, and a few cells then get a voxel of their own.

    Args:
        limbs: how many there are. Some may coincide.
        mutation_rate: the odds that a mutation draws each of a limb's genes again.
    """

    def __init__(self, *, limbs: int = 5, mutation_rate: float = 0.06, **shared: Any) -> None:
        super().__init__(**shared)
        check_number("body.limbs", limbs, 1, 100, whole=True)
        check_number("body.mutation_rate", mutation_rate, 0, 1)
        self._limbs, self._rate = limbs, mutation_rate

    def genes(self) -> Genes:
        each, lines, kinds = (self._limbs,), sum(self.shape), len(self.codes)
        inset = Choice(each, _odds(_USUAL, max(self.shape) // 2), self._rate)
        return {
            "line": Choice(each, (1 / lines,) * lines, self._rate),  # a row, or then a column
            "first_inset": inset,
            "last_inset": inset,
            "voxel": Choice(each, _odds(_USUAL, kinds - 1), self._rate),
            "cells": Choice(self.shape, _odds(_UNTOUCHED, kinds), min(1, 6 * self._rate)),
        }

    def _choice_of(self, actuator: int) -> int:
        """Its index among the codes; or that of another actuator, if the palette lacks it."""
        is_actuator = np.isin(self.codes, list(ep.constants.ACTUATOR_TYPES))
        return int(np.argmax(is_actuator.astype(int) + (self.codes == actuator)))

    def scores(self, genome: dict[str, Array]) -> Array:
        (height, width), (rows, columns) = self.shape, np.indices(self.shape)
        choices = jnp.zeros(self.shape, int)
        for limb in range(self._limbs):
            line, voxel = genome["line"][limb], genome["voxel"][limb]
            is_row = line < height
            along, length = jnp.where(is_row, columns, rows), jnp.where(is_row, width, height)
            is_covered = (
                (jnp.where(is_row, rows, height + columns) == line)
                & (along >= genome["first_inset"][limb])
                & (along < length - genome["last_inset"][limb])
            )
            own = jnp.where(is_row, self._choice_of(ep.H_ACT), self._choice_of(ep.V_ACT))
            choices = jnp.where(is_covered, jnp.where(voxel == 0, own, voxel), choices)
        choices = jnp.where(genome["cells"] == 0, choices, genome["cells"] - 1)
        return jax.nn.one_hot(choices, len(self.codes))

    def from_choices(self, choices: np.ndarray) -> Values:
        """Lays each limb where it mends the most cells. The rest get a voxel of their own."""
        (height, width), (rows, columns) = self.shape, np.indices(self.shape)
        insets, kinds = range(max(self.shape) // 2 + 1), np.arange(len(self.codes))
        places = np.array(list(product(range(height + width), insets, insets)))
        line, first, last = places.T[:, :, None, None]
        is_row = line < height
        along, length = np.where(is_row, columns, rows), np.where(is_row, width, height)
        covers = (np.where(is_row, rows, height + columns) == line) & (along >= first)
        covers &= along < length - last

        laid, limbs = np.zeros_like(choices), []
        for _ in range(self._limbs):
            mends = (choices[..., None] == kinds[1:]).astype(float) - (choices == laid)[..., None]
            gains = np.einsum("pij,nijk->npk", covers, mends, optimize=True)
            place, kind = np.divmod(gains.reshape(len(laid), -1).argmax(axis=1), len(kinds) - 1)
            laid = np.where(covers[place], 1 + kind[:, None, None], laid)
            limbs.append(np.column_stack([places[place], 1 + kind]))
        names = "line", "first_inset", "last_inset", "voxel"
        values = dict(zip(names, np.transpose(limbs, (2, 1, 0)), strict=True))
        values["cells"] = np.where(choices == laid, 0, choices + 1)
        return {name: array.astype(np.int32) for name, array in values.items()}
