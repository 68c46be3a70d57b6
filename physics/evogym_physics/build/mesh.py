"""The one representation that both builders yield, and from which every table is derived."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_physics.constants import CELL_SIZE
from evogym_physics.types import BOTTOM, LEFT, RIGHT, TOP, AnyArray

DIAGONAL_LENGTH = float(np.sqrt(CELL_SIZE**2 + CELL_SIZE**2))

# A cell's six springs as pairs of its corners: bottom, right, top, left, then the diagonals.
CELL_SPRING_CORNERS = np.array([[0, 1], [1, 2], [3, 2], [0, 3], [0, 2], [1, 3]], np.int32)

# The order in which EvoGym numbers a cell's corners: top left, top right, bottom left and right.
CORNER_NUMBERING = (3, 2, 0, 1)


class Mesh(NamedTuple):
    """Points, springs and cells of one or more objects. Each object's cells are in reading order.

    A cell slot of type EMPTY is padding, and so are the points and springs that no cell uses.
    """

    positions: AnyArray  # (P, 2)
    spring_ends: AnyArray  # (S, 2) int
    spring_lengths: AnyArray  # (S,)
    point_springs: AnyArray  # (P, most springs at a point) int: 2·spring + end, or -1
    rigid_schedule: AnyArray  # (levels, width) int: springs, or -1
    cell_types: AnyArray  # (B,) int
    cell_corners: AnyArray  # (B, 4) int
    cell_springs: AnyArray  # (B, 6) int
    surface_sides: AnyArray  # (B, 4) bool
    cell_places: AnyArray  # (B, 2) int: world column, and world row counted upward
    cell_objects: AnyArray  # (B,) int


def corner_xs(left: AnyArray, width: int) -> np.ndarray:
    """x of each column of corners, with EvoGym's very bits.

    Robots spawn touching the ground, so the last bit decides which contacts exist at first. That
    is why this runs in NumPy: under jit, fused multiply-adds round differently.
    """
    return np.asarray(left)[..., None] * CELL_SIZE + np.arange(width + 1) * CELL_SIZE


def corner_ys(bottom: AnyArray, height: int) -> np.ndarray:
    """y of each row of corners, top row first. See `corner_xs`."""
    top = np.asarray(bottom)[..., None] * CELL_SIZE + height * CELL_SIZE
    return top - np.arange(height + 1) * CELL_SIZE


def schedule_sides(cell_corners: np.ndarray) -> np.ndarray:
    """Groups the cells' sides into levels, as (levels, width) of 4·cell + side, or -1.

    The rigid limit visits sides one after another. Sides that share no point commute, so doing a
    level at once gives exactly the same result.
    """
    next_level: dict[int, int] = {}
    levels: list[list[int]] = []
    for cell, corners in enumerate(cell_corners.tolist()):
        for side in (TOP, RIGHT, BOTTOM, LEFT):
            ends = corners[side], corners[(side + 1) % 4]
            level = max(next_level.get(point, 0) for point in ends)
            next_level.update(dict.fromkeys(ends, level + 1))
            if level == len(levels):
                levels.append([])
            levels[level].append(4 * cell + side)
    return padded_table(levels)


def padded_table(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Rows of different lengths as one array, filled up with -1."""
    table = np.full((len(rows), max(map(len, rows), default=0)), -1, np.int32)
    for index, row in enumerate(rows):
        table[index, : len(row)] = row
    return table


def join_meshes(meshes: Sequence[Mesh], xp: Any = jnp) -> Mesh:
    """One mesh holding all, in order. They share no point. `xp` is jax.numpy or numpy."""
    levels = max(mesh.rigid_schedule.shape[0] for mesh in meshes)
    degree = max(mesh.point_springs.shape[1] for mesh in meshes)

    def shifted(table: AnyArray, offset: int, rows: int, columns: int) -> Array:
        padding = ((0, rows - table.shape[0]), (0, columns - table.shape[1]))
        return xp.pad(xp.where(table < 0, -1, table + offset), padding, constant_values=-1)

    parts = []
    points = springs = 0
    for mesh in meshes:
        schedule = mesh.rigid_schedule
        parts.append(
            mesh._replace(
                spring_ends=mesh.spring_ends + points,
                point_springs=shifted(mesh.point_springs, 2 * springs, len(mesh.positions), degree),
                rigid_schedule=shifted(schedule, springs, levels, schedule.shape[1]).T,
                cell_corners=mesh.cell_corners + points,
                cell_springs=mesh.cell_springs + springs,
            )
        )
        points += len(mesh.positions)
        springs += len(mesh.spring_ends)
    joined = Mesh(*(xp.concatenate(fields) for fields in zip(*parts, strict=True)))
    return joined._replace(rigid_schedule=joined.rigid_schedule.T)
