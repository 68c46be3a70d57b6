"""Drawing and varying the genes that lie on a body's grid by whole patches of cells.

Cells that are drawn one by one work against each other. Limbs, and the waves that drive them, are
runs of cells that are alike.
"""

from functools import partial
from typing import Any

import numpy as np

from evogym_search import trees
from evogym_search.genes import Genes, Real, Values
from evogym_search.genes.dice import Rng, numpy_for, repeated

Grid = tuple[int, int]

_MOST_PATCHES = 10  # in one draw
_MIRRORED_SHARE = 0.3
_THICK_SHARE = 0.3  # the odds that a patch grows by a cell, along each axis
_SLOPED_SHARE = 0.4  # the odds that drawn numbers rise along each axis
_SLOPE = 0.4  # from one cell to the next, as a share of the gene's spread
_GRAIN = 0.2  # the spread within a drawn patch of real numbers, as a share of the gene's
_EAGERNESS = 4  # a patch's numbers change at this many times the rate of a single cell's


def _rectangles(rng: Rng, is_mirrored: Any, grid: Grid) -> Any:
    """(N, H, W) masks: bars, one or two cells thick, that often span the grid."""
    xp, count = numpy_for(rng), len(is_mirrored)
    is_long = rng.integers(2, size=(count, 1)) == np.arange(2)
    sizes = xp.where(is_long, rng.integers(2, np.add(grid, 3), (count, 2)), 1)
    sizes = xp.minimum(sizes + (rng.random((count, 2)) < _THICK_SHARE), np.array(grid))
    starts = rng.integers(0, np.array(grid) - sizes + 1)
    places = np.moveaxis(np.indices(grid), 0, -1) - starts[:, None, None]
    masks = ((places >= 0) & (places < sizes[:, None, None])).all(axis=-1)
    return masks | (masks[..., ::-1] & is_mirrored[:, None, None])


def _slopes(rng: Rng, count: int, grid: Grid) -> Any:
    """(N, H, W): level, or rising along one axis or both. A slope of phases is a running wave."""
    rises = rng.normal(0, _SLOPE, (count, 2)) * (rng.random((count, 2)) < _SLOPED_SHARE)
    places = np.indices(grid) - np.subtract(grid, 1).reshape(2, 1, 1) / 2
    return numpy_for(rng).tensordot(rises, places, 1)


def half_planes(rng: Rng, count: int, grid: Grid) -> Any:
    """(N, H, W) masks of the cells on one side of a random line."""
    angles, centres = rng.uniform(0, 2 * np.pi, (count, 1, 1)), rng.random((2, count, 1, 1))
    rows, columns = np.indices(grid)[:, None] - centres * np.subtract(grid, 1).reshape(2, 1, 1, 1)
    return numpy_for(rng).sin(angles) * rows + numpy_for(rng).cos(angles) * columns > 0


class Patches:
    """A gene lies on the grid if two axes in a row have its shape. Others are treated as usual.

    Args:
        leading: whether the first such axes count, as in a body's scores, or the last, as in a
            controller's poses.
    """

    def __init__(self, genes: Genes, grid: Grid, leading: bool = False) -> None:
        self._genes, self._grid = genes, grid
        self._axes = {}
        for name, gene in genes.items():
            if axes := [i for i in range(len(gene.shape)) if gene.shape[i : i + 2] == grid]:
                self._axes[name] = axes[0 if leading else -1]

    def _fitted(self, cells: Any, name: str) -> Any:
        """(N, H, W) with axes of length 1, so that it broadcasts against that gene's values."""
        before, axes = self._axes[name], len(self._genes[name].shape)
        return cells.reshape(len(cells), *[1] * before, *self._grid, *[1] * (axes - before - 2))

    def _paint(self, name: str, rng: Rng, count: int) -> Any:
        """Draws that are the same for every cell."""
        first_cell = *[slice(None)] * (self._axes[name] + 1), slice(1), slice(1)
        return self._genes[name].sample(rng, count)[first_cell]

    def _painted_over(
        self, name: str, patches: Any, is_mirrored: Any, rng: Rng, patch: Any, painted: Any
    ) -> Any:
        cells = _rectangles(rng, is_mirrored, self._grid) & (patch < patches)[:, None, None]
        paint = self._paint(name, rng, len(cells))
        return numpy_for(rng).where(self._fitted(cells, name), paint, painted)

    def sample(self, rng: Rng, count: int) -> Values:
        """Patches painted over one another."""
        values, is_mirrored = {}, rng.random(count) < _MIRRORED_SHARE
        for name, gene in self._genes.items():
            values[name] = gene.sample(rng, count)
            if name not in self._axes:
                continue
            painted, least = self._paint(name, rng, count), 0 if isinstance(gene, Real) else 2
            patches = rng.integers(least, _MOST_PATCHES + 1, count)
            painted = numpy_for(rng).broadcast_to(painted, values[name].shape)
            paint_over = partial(self._painted_over, name, patches, is_mirrored)
            painted = repeated(rng, _MOST_PATCHES, paint_over, painted)
            if isinstance(gene, Real):
                slope = gene.std * self._fitted(_slopes(rng, count, self._grid), name)
                painted = painted + slope + _GRAIN * (values[name] - gene.mean)
            values[name] = painted
        return values

    def mutate(self, rng: Rng, values: Values, strength: Any) -> Values:
        """One patch of each genome gets one new choice, or has its numbers moved by one amount."""
        count, mutants = len(strength), {}
        cells = _rectangles(rng, rng.random(count) < _MIRRORED_SHARE, self._grid)
        for name, gene in self._genes.items():
            if name not in self._axes:
                mutants[name] = gene.mutate(rng, values[name], strength)
                continue
            paint = self._paint(name, rng, count)
            if isinstance(gene, Real):
                steps = gene.step * strength.reshape(-1, *[1] * len(gene.shape))
                is_moved = rng.random(paint.shape) < _EAGERNESS * gene.rate
                paint = values[name] + is_moved * rng.normal(0, steps, paint.shape)
            elif gene.rate == 0:
                paint = values[name]
            mutants[name] = numpy_for(rng).where(self._fitted(cells, name), paint, values[name])
        return mutants

    def graft(self, cells: Any, onto: Values, donors: Values) -> Values:
        """`onto`, with these (N, H, W) cells taken from the donors. A half grid takes its half."""
        cells = cells[..., : self._grid[1]]
        return onto | {
            name: trees.numpy_of(cells).where(self._fitted(cells, name), donors[name], onto[name])
            for name in self._axes
        }
