"""Floor and ceiling scans. As in EvoGym they look at points, not at sides or cells."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE

SIGHT_RANGE = 5.0  # cells


# At the start, terrain points lie on the edges of the bins if the centre is at half a cell across,
# and level with it if it is a whole cell up. In EvoGym their last bits then decide. Ours differ
# with the precision and the compiler, so each point's lean is worked out on the host.
_TIED_CENTRE, _TIED_WITHIN, _TIE_MARGIN = np.array([0.5, 0.0]), 2e-4, 1e-3  # cells


class StaticColumns(NamedTuple):
    """Static points sorted by column, so that a scan's cost does not grow with the terrain.

    The second half of a column is its points that lean right. A bin sees two halves in a row.
    """

    points: Array | np.ndarray  # (n, 2)
    starts: Array | np.ndarray  # (2·columns + 2,) int, the first point in or after each half
    window: Array | np.ndarray  # arange of the most points in two halves
    leans: Array | np.ndarray  # (n, 2), of `leans_of`


class TerrainPoints(NamedTuple):
    static: StaticColumns | None
    moving: Array  # (n, 2)
    moving_leans: Array | int = 0  # (n, 2), as at the start
    is_at_start: Array | bool = False

    def scan(self, robot: Any, sight_dist: int, upward: bool) -> Array:
        return scan(robot.centre, self, sight_dist, upward)


def leans_of(points: np.ndarray) -> np.ndarray:
    """-1, 0 or 1 for each coordinate: the side of its lattice line on which EvoGym finds it."""
    cells = points / CELL_SIZE
    return np.sign(cells - np.rint(cells)).astype(np.int8)


def static_columns(points: np.ndarray, columns: int) -> StaticColumns:
    leans = leans_of(points)
    half = 2 * np.rint(points[:, 0] / CELL_SIZE).astype(int) + (leans[:, 0] > 0)
    order = np.argsort(half, kind="stable")
    starts = np.searchsorted(half[order], np.arange(2 * columns + 2))
    window = np.arange(np.convolve(np.bincount(half), [1, 1]).max())
    return StaticColumns(points[order], starts, window, leans[order])


def _bins(centre: Array, sight_dist: int) -> Array:
    return centre[0] / CELL_SIZE + jnp.arange(-sight_dist, sight_dist + 1)


def _nearest_in_bins(
    centre: Array,
    bins: Array,
    points: Array,
    mask: Array | bool,
    upward: bool,
    sight_range: float,
    leans: Array | int = 0,
    margins: Any = (0, 0),
) -> Array:
    """`points` is (n, 2), or (bins, n, 2) with each bin's own. Compared in cells, as in EvoGym.

    A point within the margin of an edge is seen only if it leans inward.
    """
    x, y = points[..., 0] / CELL_SIZE, points[..., 1] / CELL_SIZE
    sign = 1 if upward else -1
    distance = (y - centre[1] / CELL_SIZE) * sign
    x_lean, y_lean = jnp.moveaxis(jnp.broadcast_to(leans, points.shape), -1, 0)
    is_seen = (
        mask
        & (bins[:, None] - 0.5 + margins[0] * (1 - 2 * x_lean) < x)
        & (x < bins[:, None] + 0.5 - margins[0] * (1 + 2 * x_lean))
        & (distance > margins[1] * (1 - 2 * sign * y_lean))
    )
    return CELL_SIZE * jnp.where(is_seen, distance, sight_range).min(axis=1, initial=sight_range)


def scan(centre: Array, terrain: TerrainPoints, sight_dist: int, upward: bool) -> Array:
    """For each cell-wide bin around the centre, the distance to the nearest point, at most 0.5."""
    bins, place = _bins(centre, sight_dist), centre / CELL_SIZE - _TIED_CENTRE.astype(centre.dtype)
    is_tied = terrain.is_at_start & (abs(place - jnp.rint(place)) < _TIED_WITHIN)
    margins = is_tied.astype(centre.dtype) * _TIE_MARGIN

    def nearest_of(points: Array, leans: Array | int) -> Array:
        return _nearest_in_bins(centre, bins, points, True, upward, SIGHT_RANGE, leans, margins)

    nearest = nearest_of(terrain.moving, terrain.moving_leans)
    if terrain.static is None:
        return nearest
    points, starts, window, leans = (jnp.asarray(table) for table in terrain.static)
    half = jnp.where(is_tied[0], jnp.rint(2 * bins), 2 * jnp.rint(bins))
    half = jnp.clip(half, 0, len(starts) - 1).astype(int)
    # A window may run on into later columns, whose points then fall outside the bin.
    near = jnp.minimum(starts[half, None] + window, len(points) - 1)
    return jnp.minimum(nearest, nearest_of(points[near], leans[near]))


def scan_floor(
    com_pos: Array,
    terrain_positions: Array,
    terrain_mask: Array,
    sight_dist: int,
    sight_range: float = SIGHT_RANGE,
) -> Array:
    """(2·sight_dist + 1,): the drop to the highest of the given points in each bin."""
    bins = _bins(com_pos, sight_dist)
    return _nearest_in_bins(com_pos, bins, terrain_positions, terrain_mask, False, sight_range)
