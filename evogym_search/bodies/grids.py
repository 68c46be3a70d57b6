"""The two encodings with genes for every cell."""

from typing import Any

import jax
import numpy as np
from jax import Array

from evogym_search.bodies.encoding import BodyEncoding
from evogym_search.checks import check_number
from evogym_search.genes import Choice, Genes, Real, Values


class DirectBody(BodyEncoding):
    """A voxel for each cell.

    Args:
        empty_share: the odds that a drawn cell is empty.
        mutation_rate: the odds that a mutation draws a cell again.
    """

    def __init__(
        self, *, empty_share: float = 0.25, mutation_rate: float = 0.08, **shared: Any
    ) -> None:
        super().__init__(**shared)
        check_number("body.empty_share", empty_share, 0, 0.9)
        check_number("body.mutation_rate", mutation_rate, 0, 1)
        kinds = len(self.codes) - 1
        odds = (empty_share, *[(1 - empty_share) / kinds] * kinds)
        self._cells = Choice(self.shape, odds, mutation_rate)

    def genes(self) -> Genes:
        return {"cells": self._cells}

    def scores(self, genome: dict[str, Array]) -> Array:
        return jax.nn.one_hot(genome["cells"], len(self.codes))

    def from_choices(self, choices: np.ndarray) -> Values:
        return {"cells": choices.astype(np.int32)}


class LogitBody(BodyEncoding):
    """A real number for each voxel that a cell could hold. The largest wins.

    Args:
        mutation_rate: the odds that a mutation changes each number.
        mutation_std: by how much, where they start with a spread of 1.
    """

    def __init__(
        self, *, mutation_rate: float = 0.1, mutation_std: float = 1.0, **shared: Any
    ) -> None:
        super().__init__(**shared)
        check_number("body.mutation_rate", mutation_rate, 0, 1)
        check_number("body.mutation_std", mutation_std)
        self._logits = Real((*self.shape, len(self.codes)), step=mutation_std, rate=mutation_rate)

    def genes(self) -> Genes:
        return {"logits": self._logits}

    def scores(self, genome: dict[str, Array]) -> Array:
        return genome["logits"]

    def from_choices(self, choices: np.ndarray) -> Values:
        return {"logits": 2 * np.eye(len(self.codes))[choices]}
