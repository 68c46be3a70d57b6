"""Floor and ceiling scans. As in EvoGym they look at points, not at sides or cells."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE

SIGHT_RANGE = 5.0  # cells


class StaticColumns(NamedTuple):
    """Static points sorted by column, so that a scan's cost does not grow with the terrain."""

    points: Array | np.ndarray  # (n, 2)
    starts: Array | np.ndarray  # (columns + 1,) int, the first point at or right of each column
    window: Array | np.ndarray  # arange of the most points in any column


class TerrainPoints(NamedTuple):
    static: StaticColumns | None
    moving: Array  # (n, 2)


def static_columns(points: np.ndarray, columns: int) -> StaticColumns:
    column = np.rint(points[:, 0] / CELL_SIZE).astype(int)
    order = np.argsort(column, kind="stable")
    starts = np.searchsorted(column[order], np.arange(columns + 1))
    return StaticColumns(points[order], starts, np.arange(np.bincount(column).max()))


def _bins(centre: Array, sight_dist: int) -> Array:
    return centre[0] / CELL_SIZE + jnp.arange(-sight_dist, sight_dist + 1)


def _nearest_in_bins(
    centre: Array, bins: Array, points: Array, mask: Array | bool, upward: bool, sight_range: float
) -> Array:
    """`points` is (n, 2), or (bins, n, 2) with each bin's own. Compared in cells, as in EvoGym."""
    x, y = points[..., 0] / CELL_SIZE, points[..., 1] / CELL_SIZE
    distance = (y - centre[1] / CELL_SIZE) * (1 if upward else -1)
    is_seen = mask & (bins[:, None] - 0.5 < x) & (x < bins[:, None] + 0.5) & (distance > 0)
    return CELL_SIZE * jnp.where(is_seen, distance, sight_range).min(axis=1, initial=sight_range)


def scan(centre: Array, terrain: TerrainPoints, sight_dist: int, upward: bool) -> Array:
    """For each cell-wide bin around the centre, the distance to the nearest point, at most 0.5."""
    bins = _bins(centre, sight_dist)
    nearest = _nearest_in_bins(centre, bins, terrain.moving, True, upward, SIGHT_RANGE)
    if terrain.static is None:
        return nearest
    points, starts, window = (jnp.asarray(table) for table in terrain.static)
    column = jnp.clip(jnp.rint(bins), 0, len(starts) - 1).astype(int)
    # A window may run on into later columns, whose points then fall outside the bin.
    near = points[jnp.minimum(starts[column, None] + window, len(points) - 1)]
    return jnp.minimum(nearest, _nearest_in_bins(centre, bins, near, True, upward, SIGHT_RANGE))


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
