"""The lattice that every body of one size is cut from."""

from functools import cache
from typing import NamedTuple

import numpy as np

from evogym_physics.build.mesh import (
    CELL_SPRING_CORNERS,
    DIAGONAL_LENGTH,
    corner_xs,
    corner_ys,
    schedule_sides,
)
from evogym_physics.constants import CELL_SIZE
from evogym_physics.errors import InputError
from evogym_physics.world.voxels import MAX_BODY_SIDE, MAX_WORLD_CELLS

HORIZONTAL, VERTICAL, DIAGONAL = range(3)


class GridData(NamedTuple):
    """NumPy tables for C = H·W cells and S = 4HW + H + W springs, all top row first."""

    positions: np.ndarray  # ((H+1)(W+1), 2), with the bottom left corner at the origin
    spring_a_idx: np.ndarray  # (S,)
    spring_b_idx: np.ndarray  # (S,)
    spring_types: np.ndarray  # (S,): 0 horizontal, 1 vertical, 2 diagonal, stored in that order
    spring_cell_a: np.ndarray  # (S,), the cell above, right of or around the spring, or -1
    spring_cell_b: np.ndarray  # (S,), the cell below or left of it, or -1
    spring_rest_length: np.ndarray  # (S,)
    cell_corner_indices: np.ndarray  # (C, 4)
    cell_grid_vy: np.ndarray  # (C,), counted upward
    cell_grid_vx: np.ndarray  # (C,)
    cell_horiz_bottom: np.ndarray  # (C,), a spring; so are the next five
    cell_horiz_top: np.ndarray
    cell_vert_left: np.ndarray
    cell_vert_right: np.ndarray
    cell_diag1: np.ndarray
    cell_diag2: np.ndarray
    H: int
    W: int
    side_schedule: np.ndarray  # the rigid limit's levels if every cell were RIGID

    @property
    def cell_springs(self) -> np.ndarray:
        """(C, 6), in a mesh's order."""
        sides = self.cell_horiz_bottom, self.cell_vert_right, self.cell_horiz_top
        return np.stack([*sides, self.cell_vert_left, self.cell_diag1, self.cell_diag2], axis=1)


@cache
def precompute_grid(H: int, W: int) -> GridData:
    """The tables for bodies of H rows and W columns. Call it on the host, and close over it."""
    if min(H, W) < 1 or H * W > MAX_WORLD_CELLS:
        raise InputError(
            f"a grid of {H} × {W} cells is not possible: give it at least one row and one column,"
            f" and at most {MAX_WORLD_CELLS} cells (a robot: {MAX_BODY_SIDE} a side)"
        )
    cells = np.arange(H * W, dtype=np.int32)
    row, column = np.divmod(cells, W)
    top_left = row * (W + 1) + column
    corners = top_left[:, None] + np.array([W + 1, W + 2, 1, 0], np.int32)

    counts = (H + 1) * W, H * (W + 1), 2 * H * W
    top, left, diagonal = cells, counts[0] + top_left, counts[0] + counts[1] + 2 * cells
    springs = np.stack([top + W, left + 1, top, left, diagonal, diagonal + 1], axis=1)
    ends = np.empty((sum(counts), 2), np.int32)
    ends[springs] = corners[:, CELL_SPRING_CORNERS]
    cell_a, cell_b = np.full((2, sum(counts)), -1, np.int32)
    cell_a[springs[:, [0, 3, 4, 5]]] = cells[:, None]
    cell_b[springs[:, [1, 2]]] = cells[:, None]
    types = np.repeat(np.array([HORIZONTAL, VERTICAL, DIAGONAL], np.int32), counts)

    return GridData(
        positions=np.stack(np.meshgrid(corner_xs(0, W), corner_ys(0, H)), axis=-1).reshape(-1, 2),
        spring_a_idx=ends[:, 0],
        spring_b_idx=ends[:, 1],
        spring_types=types,
        spring_cell_a=cell_a,
        spring_cell_b=cell_b,
        spring_rest_length=np.where(types == DIAGONAL, DIAGONAL_LENGTH, CELL_SIZE),
        cell_corner_indices=corners,
        cell_grid_vy=H - 1 - row,
        cell_grid_vx=column,
        cell_horiz_bottom=springs[:, 0],
        cell_horiz_top=springs[:, 2],
        cell_vert_left=springs[:, 3],
        cell_vert_right=springs[:, 1],
        cell_diag1=springs[:, 4],
        cell_diag2=springs[:, 5],
        H=H,
        W=W,
        side_schedule=schedule_sides(corners),
    )
